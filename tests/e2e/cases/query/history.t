fixture: tiny

  $ echo MinJobAge=1 >> "$SLURM_CONF"; scontrol -Q reconfigure

A job is there from the moment that sbatch returns.

  $ j=$(sbatch --parsable -H --wrap true); sacct -nP -j $j -o State,Partition
  PENDING|main

Past MinJobAge it leaves the listings, and `squeue -j` fails as Slurm's does. It can still be asked for.

  $ scontrol release $j; wait_for "! squeue -j $j"; squeue -h -t all; squeue -j $j
  slurm_load_jobs error: Invalid job id specified
  [1]
  $ squeue -h -t all -j $j -o %T; sacct -nPX -j $j -o State; scontrol show job $j | fields JobState
  COMPLETED
  COMPLETED
  JobState=COMPLETED

A task that is cancelled before it starts has a record.

  $ a=$(sleeper -H -a 1-5); scancel ${a}_2; sacct -nP -j $a -o JobID,State | mask a
  <a>_[1,3-5]|PENDING
  <a>_2|CANCELLED by 0
  $ scancel $a; sacct -nP -j ${a}_4 -o JobID,State | mask a
  <a>_[4]|CANCELLED by 0

A job that is finishing shows exactly once.

  $ a=$(sbatch --parsable -o /dev/null -a 1-200 --wrap true); echo MinJobAge=300 >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ for _ in $(seq 50); do squeue -h -r -t all -j $a -o %K | wc -l; done | uniq
  200
