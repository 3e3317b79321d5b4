fixture: tiny

A step that ends does not take the job's cgroup, or its limits, away from a step that is about to start its tasks. The
job has no script, so only steps use its cgroup. The first srun has been given its step, and waits to open its input,
while the second comes and goes. The node is this machine, so that the job also has a cpuset.

  $ . "$REPOSITORY/tests/e2e/node.sh"; this_machine; configure '$a MaxJobProcesses=777'
  $ salloc -Q --no-shell -n1 --mem=200; j=$(squeue -h -n no-shell -o %i); mkfifo input
  $ in_job() { cgroup_roots | while read root; do cat $root/$j.0@*/$1; done 2>/dev/null || true; }
  $ srun --jobid=$j --overlap -i input sh -c 'echo started > first; await go' & wait_for 'in_job "step*/cgroup.[ec]*" | grep .'
  $ srun --jobid=$j --overlap true; wait_output "squeue -hs -j $j -o %i | grep -c '[.][0-9]'" 1
  $ : > input; wait_for 'test -s first'; in_job pids.max; in_job memory.max; in_job memory.limit_in_bytes
  777
  209715200
  $ in_job cpuset.cpus | grep -c .; [ "$(in_job cpuset.cpus)" = "$(in_job 'step*/cpuset.cpus')" ]
  1
  $ touch go; wait $!; scancel $j; wait_gone; wait_output leftovers ''
