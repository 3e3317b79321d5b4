fixture: tiny

A step that ends does not take the job's cgroup away from a step that is about to start its tasks. The batch script
runs on n1, so only steps use the job's cgroup on n2. The first srun has been given its step, and waits to open its
input, while the second comes and goes.

  $ . "$REPOSITORY/tests/e2e/node.sh"; configure '$a MaxJobProcesses=777'
  $ j=$(sleeper -N2 -n4 --ntasks-per-node=2); wait_state $j RUNNING; mkfifo input
  $ step() { srun --jobid=$j --exact -w n2 -N1 -n1 "$@"; }
  $ in_job() { cgroup_roots | while read root; do ls -d $root/$j.0@n2/$1; done 2>/dev/null; }
  $ step -i input sh -c 'echo started > first; await go' & wait_for 'in_job "*/cgroup.procs" | grep .'
  $ step true; wait_output "squeue -hs -j $j -o %i | grep -c '[.][0-9]'" 1
  $ : > input; wait_for 'test -s first'; in_job pids.max | xargs cat
  777
  $ touch go; wait $!; scancel $j; wait_gone; wait_output leftovers ''

Many short steps that start and end side by side all succeed.

  $ batch -N2 -n4 --ntasks-per-node=2 --wrap 'for i in $(seq 80); do srun -Q --exact -N2 -n2 -c1 echo ran & done; wait' | uniq -c | xargs
  160 ran
  $ wait_output leftovers ''
