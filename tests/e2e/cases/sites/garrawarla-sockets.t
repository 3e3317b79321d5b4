fixture: site-garrawarla

A task of 20 cores gets one whole socket, also in workq, where 18 more then get the other.

  $ cores() { scontrol -d show job $1 | fields CPU_IDs; }
  $ a=$(sleeper -w mwa001 --cores-per-socket=20 -c20 --mem=1g); b=$(sleeper -w mwa001 --cores-per-socket=18 -c18 --mem=1g); cores $a; cores $b
  CPU_IDs=20-39
  CPU_IDs=0-17

The two cores that are left, on the first socket, are for the GPU's job alone.

  $ c=$(sleeper -w mwa001 --mem=1g); wait_reason $c Resources; g=$(sleeper -w mwa001 -p gpuq --gres=gpu:1 -c2 --mem=1g); cores $g; scancel $c $g
  CPU_IDs=18-19

The site's interactive example gives no task count, and starts.

  $ salloc -Q -N1 --ntasks-per-socket=1 --cores-per-socket=20 -c20 sh -c 'scontrol -d show job $SLURM_JOB_ID' | fields CPU_IDs
  CPU_IDs=20-39

A step can span all 78 nodes.

  $ scancel $a $b; srun -Q -N78 printenv SLURMD_NODENAME | sort -u | wc -l
  78
