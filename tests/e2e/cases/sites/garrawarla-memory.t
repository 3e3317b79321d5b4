fixture: site-garrawarla

Memory is one pool on each node, across both partitions.

  $ cpu=$(sleeper -w mwa024 -p workq --ntasks-per-node=38); job_tres $cpu
  cpu=38,mem=342G,node=1,billing=38
  $ gpu() { sleeper -w mwa024 -p gpuq --gres=gpu:1 --mem=$1; }
  $ j=$(gpu 30g); squeue -h -j $j -o '%T %r'; scancel $j
  PENDING Resources
  $ j=$(gpu 29g); scontrol show node mwa024 | fields CfgTRES AllocTRES
  CfgTRES=cpu=40,mem=380000M,billing=40,gres/gpu=1 AllocTRES=cpu=39,mem=371G,gres/gpu=1
  $ scancel $cpu $j; wait_gone; cpu=$(sleeper -w mwa024 --ntasks-per-node=38 --mem=200g)
  $ j=$(gpu 172g); squeue -h -j $j -o %T; scancel $j; squeue -h -j $(gpu 171g) -o %T
  PENDING
  RUNNING

The site's own examples ask for more than a node has. The refusal names the most that works.

  $ sbatch --mem=380gb --wrap true
  sbatch: error: Batch job submission failed: Requested node configuration is not available: the job needs 380G of memory on a node, but a node of partition workq has at most 380000M (371G); it would be accepted with --mem=371G
  [1]
  $ batch --mem=371G --wrap 'echo fits'
  fits

They start a login shell, which resets PATH. The job still finds this cluster's commands.

  $ for flag in -l --login; do
  >   printf '#!/bin/bash %s\ntype -P squeue\n' $flag > login.sh; HOME=/nonexistent batch login.sh | mask SCRATCH
  > done
  <SCRATCH>/cluster/bin/squeue
  <SCRATCH>/cluster/bin/squeue
