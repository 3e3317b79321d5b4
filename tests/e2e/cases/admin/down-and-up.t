fixture: tiny

`weft down` leaves no process and no cgroup.

  $ j=$(sbatch --parsable -o out --wrap 'cat /proc/self/cgroup > groups; echo $$ >> pids; exec sleep 600'); held=$(sleeper -H); await pids
  $ once=$(sleeper --no-requeue); wait_for "[ -e $WEFT_DIR/spool/$once.0/control -a ! -e $WEFT_DIR/spool/$once.0/spec ]"
  $ groups() { find /sys/fs/cgroup -name "$(grep -o 'weft-[0-9-]*' groups | tail -1)" 2>/dev/null | wc -l; }; [ $(groups) -gt 0 ]
  $ cat "$WEFT_DIR"/pids/* >> pids; weft down; groups; ps -o stat= -p "$(paste -sd, pids)" | grep -v Z; grep -o 'DUE TO.*N' out
  0
  DUE TO NODE SHUTDOWN
  $ squeue
  slurm_load_jobs error: Unable to contact slurm controller (connect failure): */weft.sock: No such file or directory (glob)
  [1]

The next `weft up` has the same queue, and runs again what was cut short if it may.

  $ weft up > /dev/null; wait_gone $once; wait_output "sacct -nPX -j $j -o Restarts" 1; sacct -nPX -o State
  RUNNING
  PENDING
  NODE_FAIL

A configuration that does not load starts nothing.

  $ echo 'NodeName=n1 CPUs=many' > bad.conf; weft up --config bad.conf --dir bad; ls bad/pids
  bad.conf:1: error: *many* (glob)
  weft: error: bad.conf does not load
