fixture: current

How jobs and steps end under SlurmCompatibility=24.11.

  $ ready() { sbatch --parsable -o /dev/null --wrap "touch $1; exec sleep 600" && await $1; }
  $ j=$(ready one); scancel $j; wait_recorded $j; scontrol show job $j | fields JobState ExitCode; sacct -nPX -j $j -o ExitCode
  JobState=CANCELLED ExitCode=0:15
  0:0
  $ j=$(ready two); scancel -b -s KILL $j; wait_recorded $j; sacct -nPX -j $j -o State,ExitCode
  FAILED|0:9

A step that is cancelled by name says by whom. A step knows whether it ends when a task runs out of memory.

  $ j=$(sbatch --parsable -o /dev/null --wrap "srun sh -c 'touch three; exec sleep 600'"); await three; scancel $j.0; wait_recorded $j; sacct -nP -j $j.0 -o State
  CANCELLED by 0
  $ srun printenv SLURM_OOM_KILL_STEP; srun --oom-kill-step printenv SLURM_OOM_KILL_STEP
  0
  1

--kill-on-bad-exit gives the other tasks KillWait to end.

  $ srun -K -n2 sh -c '[ $SLURM_PROCID = 0 ] && exit 3; exec sleep 600' 2>&1 | grep -o 'task .*'; echo ${PIPESTATUS[0]}
  task 0: Exited with exit code 3
  task 1: Terminated
  143
  $ srun -K -n2 sh -c 'trap "" TERM; [ $SLURM_PROCID = 0 ] && await deaf && exit 3; touch deaf; exec sleep 600' 2>/dev/null
  [137]
