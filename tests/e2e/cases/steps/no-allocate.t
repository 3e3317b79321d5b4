fixture: tiny

An administrator's tasks start at once on nodes that are full or drained, and take nothing from them.

  $ j=$(sleeper -w n1 --exclusive); wait_state $j RUNNING; scontrol update NodeName=n2 State=DRAIN Reason=test
  $ srun -Z -w 'n[1-2]' -n3 printenv SLURMD_NODENAME | sort | xargs
  n1 n1 n2
  $ srun -Z -w n3 sh -c 'touch began; await go' & await began; sinfo -h -p main -n n3 -o '%T %C'; srun -w n3 --exclusive true; touch go; wait
  idle 0/4/0/4
  $ echo tool > source; sbcast -Z -w n2 source copy; cat copy
  tool

  $ as_user wefta srun -Z -w n3 true
  srun: error: *only an administrator may run tasks with --no-allocate (glob)
  [1]
  $ srun -Z true; srun -Z -w n3 --mem=1G true; scontrol update NodeName=n4 State=DOWN Reason=test; srun -Z -w n4 true
  srun: error: *must specify a node list with -Z, --no-allocate. (glob)
  srun: error: *a job gets no nodes, memory, GPUs or licences of its own (glob)
  srun: error: *n4 is down, or does not respond (glob)
  [1]
