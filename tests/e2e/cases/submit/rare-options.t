fixture: current

Root may submit as another user. The kernel still vouches for the job's owner.

  $ chmod 777 .; batch --uid=wefta --wrap 'echo $(id -un) $(id -gn) $SLURM_JOB_USER'; batch --uid=wefta --gid=weftb --wrap 'echo $(id -un) $(id -gn)'
  wefta wefta wefta
  wefta weftb
  $ srun --uid=wefta -o out sh -c 'echo $(id -un) $SLURM_JOB_USER'; cat out; stat -c %U out; salloc -Q --uid=wefta --gid=weftb sh -c 'id -un; srun id -gn'
  wefta wefta
  wefta
  wefta
  weftb
  $ as_user wefta srun --uid=root true; as_user wefta salloc --gid=root true
  srun: error: --uid only permitted by root user
  salloc: error: --gid only permitted by root user
  [1]
  $ as_user wefta sbatch --uid=weftb --wrap true; as_user wefta sbatch --gid=weftb --wrap true; sbatch --uid=4000123 --wrap true
  sbatch: error: --uid only permitted by root user
  sbatch: error: --gid only permitted by root user
  sbatch: error: * (glob)
  [*] (glob)

Options that Slurm passes over do not cost the job.

  $ j=$(as_user wefta sbatch --parsable -o /dev/null --begin=now+1hour -S1 --thread-spec=1 --mem-bind=sort,local --priority=TOP --wrap true); scontrol show job $j | grep -o 'Warning=--[a-z-]*' | sort
  Warning=--core-spec
  Warning=--mem-bind
  Warning=--priority
  Warning=--thread-spec
  $ [ $(squeue -h -j $j -o %Q) != 4294967295 ]

--batch puts the script on a node with these features.

  $ scontrol update NodeName=n[1-2] Features=old; scontrol update NodeName=n[3-4] Features=new
  $ batch -N2 -C 'old|new' --batch=new --wrap 'echo $SLURMD_NODENAME'
  n3
  $ batch -N2 -C '[old*1&new*1]' --batch=new --wrap 'echo $SLURMD_NODENAME'
  n3

Some options list their values.

  $ srun --gres=help | grep -c Valid; for option in hint cpu-bind mem-bind; do srun --$option=help | head -1; done
  1
  --hint=HINT
  --cpu-bind=TYPE
  --mem-bind=TYPE
