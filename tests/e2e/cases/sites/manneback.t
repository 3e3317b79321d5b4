fixture: site-manneback

  $ on() { j=$(sleeper "$@") && sinfo -h -n "$(squeue -h -j $j -o %N)" -o %f; }

A constraint may name a feature that has been retired, if it offers another.

  $ on -p cp3 --constraint="Nehalem|Westmere"
  Westmere,Xeon,X5675

--gres counts GPUs on each node, and --gpus in the whole job.

  $ on -p gpu --gres="gpu:TeslaV100:2"
  CascadeLake,Xeon,5217,Tesla,TeslaV100
  $ on -p gpu --gpus=1 --constraint=Tesla
  *,Tesla,* (glob)
  $ job_tres $(sleeper_as wefta -p gpu -N2 --gres=gpu:1); job_tres $(sleeper_as wefta -p gpu --gpus=9)
  *,node=2,*,gres/gpu=2 (glob)
  cpu=.*,node=[23],.*,gres/gpu=9 (re)

A job that names two partitions runs in whichever can start it.

  $ full=$(sleeper -p Def --exclusive); batch --partition=Def,cp3 --wrap 'echo $SLURM_JOB_PARTITION'
  cp3

The site's page prints that option with an en dash.

  $ printf '#!/bin/bash\n#SBATCH -N1\n#SBATCH -\342\200\223partition=Def,cp3\n' > pasted.sh; sbatch pasted.sh
  sbatch: error: pasted.sh:3: the directive has *en dash*U+2013* (glob)
  [1]

Refusals suggest what was meant.

  $ sbatch -p gpu -C Testla --wrap true
  *Invalid feature specification: *did you mean Tesla? (glob)
  [1]
  $ sbatch -p gpu --gres=gpu:teslav100 --wrap true
  *Requested node configuration is not available: *; the types there are *TeslaV100; it would be accepted with --gres=gpu:TeslaV100:1 (glob)
  [1]
