fixture: site-garrawarla

A task of 20 cores gets one whole socket, also in workq, where 18 more then get the other.

  $ cores() { scontrol -d show job $1 | fields CPU_IDs; }
  $ a=$(sleeper -w mwa001 --cores-per-socket=20 -c20 --mem=1g); b=$(sleeper -w mwa001 --cores-per-socket=18 -c18 --mem=1g); cores $a; cores $b
  CPU_IDs=0-19
  CPU_IDs=20-37

The site's interactive example gives no task count, and starts.

  $ salloc -Q -N1 --ntasks-per-socket=1 --cores-per-socket=20 -c20 sh -c 'scontrol -d show job $SLURM_JOB_ID' | fields CPU_IDs
  CPU_IDs=0-19

A step can span all 78 nodes.

  $ scancel $a $b; srun -Q -N78 printenv SLURMD_NODENAME | sort -u | wc -l
  78
