fixture: tiny

UnkillableStepProgram runs once, as root, for a step whose process will not die. This one writes to a frozen file system.

  $ . "$REPOSITORY/tests/e2e/node.sh"; weft down; weft up --hooks > /dev/null
  $ printf '%s\n' '#!/bin/sh' "echo \$(id -un) \$SLURM_JOB_ID.\$SLURM_STEP_ID \$SLURMD_NODENAME [\$MINE] >> $PWD/calls" 'echo the program has spoken' > program; chmod +x program
  $ configure "\$a UnkillableStepTimeout=2 UnkillableStepProgram=$PWD/program ScratchDir=/missing ScratchGres=tmp ScratchDefault=16M GresTypes=tmp
  > s/RealMemory=4000/& Gres=tmp:1G/"
  $ j=$(sleeper); wait_state $j RUNNING; scancel $j; wait_gone
  $ echo 'echo $$ $TMPDIR > stuck; /usr/sbin/fsfreeze -f $TMPDIR; exec touch $TMPDIR/file' > task
  $ j=$(MINE=secret sbatch --parsable -w n2 --wrap 'srun true; srun sh task'); wait_for '[ -s stuck ]'; read pid folder < stuck
  $ wait_output "ps -o stat=,comm= -p $pid" 'D.* touch'; exec 7< /proc/$pid/root$folder; scancel $j; wait_for "grep spoken $WEFT_DIR/log/weftd.log"
  $ /usr/sbin/fsfreeze -u /proc/self/fd/7 2>/dev/null; exec 7<&-; wait_for "! ps -o stat= -p $pid | grep -v Z"; wait_gone; mask j < calls
  root <j>.1 n2 []
  $ scontrol reconfigure; wait_output leftovers ''
