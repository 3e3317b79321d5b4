fixture: tiny

TaskEpilog follows the batch script and each task, as the user, in the step's cgroup and with the task's variables.

  $ cat > epilog <<END
  > #!/bin/sh
  > echo \$(id -un) \$(grep -om1 '@.*' /proc/self/cgroup) \$SLURM_PROCID \$(cat \$TMPDIR/note 2> /dev/null) >> $PWD/log
  > case \$SLURM_JOB_NAME in bad) echo out of order; exit 4 ;; slow) exec sleep 600 ;; esac
  > END
  $ chmod +x epilog; mkdir "$SCRATCH/local"; printf '%s\n' TaskEpilog=$PWD/epilog EpilogTimeout=3 ScratchDir=$SCRATCH/local >> "$SLURM_CONF"; weft down; weft up --hooks > /dev/null
  $ logged() { sort log; rm log; }; as_user wefta sbatch -Q -W -w n1 -n2 --wrap 'echo kept > $TMPDIR/note; srun true; wc -l < log > seen'; cat seen; logged
  2
  wefta @n1/batch 0 kept
  wefta @n1/step1 0 kept
  wefta @n1/step1 1 kept

It does not wait for the step's other tasks.

  $ srun -Q -w n1 -n2 sh -c '[ $SLURM_PROCID = 0 ] || await log'; logged
  root @n1/step1 0
  root @n1/step1 1

It also follows a task that was cancelled, even one that had to be killed.

  $ j=$(sbatch --parsable -w n1 --wrap 'trap "" TERM; touch began; exec sleep 600'); await began; scancel $j; wait_state $j CANCELLED; wait_gone; logged
  root @n1/batch 0

Its failure or time-out is only a warning. The task's exit status stands, and the node stays in service.

  $ srun -Q -J bad true; echo $?; srun -Q -J slow true; echo $?; batch -J bad --wrap true; sinfo -h -p main -o %t
  weft: warning: TaskEpilog failed: */epilog exited with 4: out of order (glob)
  0
  weft: warning: TaskEpilog failed: */epilog timed out after 3 s (glob)
  0
  weft: warning: TaskEpilog failed: */epilog exited with 4: out of order (glob)
  idle
