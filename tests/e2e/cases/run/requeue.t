fixture: tiny

A task that requeues itself does not take its siblings with it, and runs again without a wait.

  $ cat > job.sh <<'END'
  > #!/bin/sh
  > echo $SLURM_ARRAY_TASK_ID.${SLURM_RESTART_COUNT:-0} >> log
  > [ $SLURM_ARRAY_TASK_ID.$SLURM_RESTART_COUNT = 3. ] && scontrol requeue $SLURM_JOB_ID && sleep 600
  > await go
  > END
  $ a=$(sbatch --parsable -a 1-3 job.sh); PATIENCE=20 wait_for 'grep 3.1 log'; touch go; wait_gone; sort log | xargs
  1.0 2.0 3.0 3.1
  $ sacct -nPXD -j ${a}_3 -o State
  REQUEUED
  COMPLETED
