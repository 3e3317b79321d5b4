fixture: tiny

A job has its cgroup, with its limits, on each of its nodes for the whole attempt. This job has no script, so nothing
but its extern step holds the cgroups before its first step.

  $ . "$REPOSITORY/tests/e2e/node.sh"; configure '$a MaxJobProcesses=777'
  $ salloc -Q --no-shell -N2 --mem=200; j=$(squeue -h -o %i); nodes=$(scontrol show hostnames $(squeue -h -o %N))
  $ job_cgroups() { cgroup_roots | while read root; do ls -d $root/$j.0@$1 2>/dev/null; done; }
  $ limits() { for node in $nodes; do job_cgroups $node | while read group; do cat $group/{pids.max,memory.max,memory.limit_in_bytes}; done 2>/dev/null | sort -n | xargs; done; }
  $ wait_for "[ -e '$WEFT_DIR/spool/$j.0.extern' ]"; limits
  777 209715200
  777 209715200

The extern step has no process: there is no shepherd for the job, and its cgroups are empty.

  $ processes() { pgrep -f "weft-shepherd $WEFT_DIR/spool/$j[.]"; job_cgroups '*' | xargs -I{} find {} -name cgroup.procs | xargs cat; }
  $ processes

A cgroup that was removed and made again would have another inode. These stay the same between and after steps.

  $ inodes() { job_cgroups '*' | xargs stat -c '%n %i'; }; inodes > first
  $ for step in 0 1; do srun --jobid=$j -N2 true; wait_output "ls $WEFT_DIR/spool | grep '^[0-9]'" "$j.0.extern"; inodes | diff first -; done
  $ job_cgroups '*' | xargs -I{} find {} -mindepth 1 -type d -printf '%f\n' | sort -u; wait_output processes ''; limits
  extern
  777 209715200
  777 209715200

They survive a restart of the agent, which takes the extern step over from its spool.

  $ end_agent KILL; inodes | diff first -; weft up --dir "$WEFT_DIR" > /dev/null
  $ srun --jobid=$j -N2 true; wait_output "ls $WEFT_DIR/spool | grep '^[0-9]'" "$j.0.extern"; inodes | diff first -; squeue -h -o %T
  RUNNING

They go when the job ends.

  $ scancel $j; wait_gone; wait_output leftovers ''

A batch job on several nodes has its cgroup on the nodes where it runs nothing, too.

  $ j=$(sleeper -N2 --mem=100); wait_state $j RUNNING; nodes=$(scontrol show hostnames $(squeue -h -o %N))
  $ wait_for "[ -e '$WEFT_DIR/spool/$j.0.extern' ]"; limits
  777 104857600
  777 104857600

`weft down` stops the extern step with the rest.

  $ weft down > /dev/null; cgroup_roots; ls "$WEFT_DIR/spool" | grep extern; weft up --dir "$WEFT_DIR" > /dev/null
