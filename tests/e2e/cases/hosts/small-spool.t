fixture: tiny

A job that is too large for a spool of 1M fails with the cause, and drains no node.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ mkdir "$SCRATCH/wrapped"; printf '%s\n' '#!/bin/sh' "exec unshare --mount --propagation slave sh -ec 'mkdir -p \$4; mount -t tmpfs -o size=1M,mode=711 spool \$4; exec $programs/weftd \"\$@\"' sh \"\$@\"" > "$SCRATCH/wrapped/weftd"; chmod +x "$SCRATCH/wrapped/weftd"
  $ lay_out 'ctl n1 n2'; start ctl; programs=$SCRATCH/wrapped enlist n1 n2; wait_output 'sinfo -h -r -o %D' 2
  $ inside() { nsenter --target ${daemon[$1]} --mount "${@:2}"; }
  $ trap 'finish &> /dev/null; for n in n1 n2; do exec 8< /proc/${daemon[$n]}/ns/mnt; murder $n; nsenter --mount=/proc/self/fd/8 "$programs/weftd" --spool "$SCRATCH/$n/spool" --shut-down; done; clear_away &> /dev/null' EXIT
  $ large() { (for i in $(seq $1); do export V$i=$(printf '%0100000d' 0); done; sbatch --parsable -o /dev/null "${@:2}"); }
  $ failure() { wait_state $1 FAILED; squeue -h -t all -j $1 -o %r | mask SCRATCH; sinfo -h -n 'n[1-2]' -o %t; }
  $ failure $(large 12 --wrap true)
  JobLaunchFailure, the job's script and environment, of 11\d\dK, do not fit in the spool of n1: <SCRATCH>/n1/spool: No space left on device (re)
  idle

A job that would fit but for another's script waits for it.

  $ { echo '#!/bin/sh'; echo 'touch started; await go'; printf '#%0600000d\n' 0; } > long.sh; first=$(sbatch --parsable -w n1 --mem=10 long.sh); await started
  $ j=$(large 6 -w n1 --mem=10 -O --wrap true); wait_for "weft why $j | grep 'other jobs fill it'"; touch go; PATIENCE=90 wait_state $first,$j COMPLETED

A limit that the free space does not show is found out too.

  $ prlimit --pid ${daemon[n1]} --fsize=200000:; failure $(large 3 -w n1 --wrap true)
  JobLaunchFailure, the job's script and environment, of * do not fit in the spool of n1: *File too large (glob)
  idle

A spool that something else has filled is the node's fault, whatever the job's size. The job runs elsewhere.

  $ inside n1 sh -c "cat /dev/zero > $SCRATCH/n1/spool/filler" 2> /dev/null; wait_state $(large 3 --wrap true) COMPLETED; sinfo -h -n n1 -o '%t %E' | mask SCRATCH
  drain No job can be started: <SCRATCH>/n1/spool: No space left on device
