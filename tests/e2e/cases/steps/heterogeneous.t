fixture: tiny

srun and salloc refuse the components of a heterogeneous job by name, before they make a job.

  $ srun -n1 touch a : -n2 touch b
  srun: error: heterogeneous jobs and steps are not supported, * (glob)
  [255]
  $ srun -n1 : -n2 touch a
  srun: error: heterogeneous jobs and steps are not supported, * (glob)
  [255]
  $ salloc -n1 : -n2 touch a
  salloc: error: heterogeneous jobs are not supported, * (glob)
  [255]
  $ ls; sacct -nX

A colon is only text as the value of an option, within a word, or among the arguments of salloc's command.

  $ srun -J : sh -c 'echo $SLURM_JOB_NAME :'; salloc -Q echo a : b
  : :
  a : b
