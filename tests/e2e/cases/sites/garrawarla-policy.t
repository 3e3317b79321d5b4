fixture: site-garrawarla

workq is for jobs without a GPU, and gpuq for those with one, which may have all 40 cores.

  $ sbatch -p workq --gres=gpu:1 --wrap true
  *Invalid generic resource (gres) specification: partition workq is only for jobs that ask for no gpu; it would be accepted with --partition=gpuq (glob)
  [1]
  $ sbatch -p gpuq --gres=tmp:1g --wrap true
  *Invalid generic resource (gres) specification: partition gpuq is only for jobs that ask for a gpu, as with --gres=gpu:1; it would be accepted with --partition=workq (glob)
  [1]
  $ srun -Q -p gpuq --gpus=1 -c40 --mem=1g printenv SLURM_CPUS_ON_NODE
  40
  $ sbatch -p workq -c39 --mem=1g --wrap true
  *the job needs 39 CPUs on a node, but partition workq allows at most 38 (MaxCPUsPerNode); it would be accepted with --cpus-per-task=38 (glob)
  [1]

Anyone can use the project at once, and nobody an account that is not theirs.

  $ as_user wefta srun -Q --account=mwaops printenv SLURM_JOB_ACCOUNT
  mwaops
  $ as_user wefta sbatch --account=other --wrap true
  *Invalid account or account/partition combination specified: wefta may not use account *other* here; their accounts are: mwaops (glob)
  [1]

A report shows the allocation, the usage and the per cent used, also after a restart.

  $ admin modify account mwaops set RawUsage=0; admin modify user wefta where account=mwaops set RawUsage=$((1381 * 3600))
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up > /dev/null; as_user weftb weft balance -u mwaops
  ACCOUNT  UNIT       ALLOCATION  USED  %USED
  mwaops   cpu-hours      100000  1381    1.4
    root   cpu-hours                 0    0.0
    wefta  cpu-hours              1381    1.4
    weftb  cpu-hours                 0    0.0

Once it is spent, jobs wait.

  $ admin modify user wefta set RawUsage=$((100000 * 3600)); j=$(sleeper_as weftb); wait_reason $j AssocGrpCPUMinutesLimit
  $ admin modify account mwaops set RawUsage=0; wait_state $j RUNNING
