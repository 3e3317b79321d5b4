fixture: current

  $ scontrol create NodeName=g1 CPUs=4 RealMemory=4000 Gres=gpu:big:2,gpu:small:2,nic:2 Features=fast 2>/dev/null; scontrol create PartitionName=all Nodes=ALL
  $ export SLURM_PARTITION=all SBATCH_PARTITION=all

Each task sees one GPU of each type, also in a step that inherits the option.

  $ srun -l -n2 --gpus-per-task=big:1,small:1 printenv CUDA_VISIBLE_DEVICES | sort
  0: 0,2
  1: 1,3
  $ batch -n2 --tres-per-task=gres/gpu:small=1,gres/gpu:big=1,gres/nic=1 --wrap 'echo $SLURM_TRES_PER_TASK; srun -l printenv CUDA_VISIBLE_DEVICES | sort'
  gres/gpu:small=1,gres/gpu:big=1,gres/nic=1
  0: 0,2
  1: 1,3
  $ batch -n2 --gres=gpu:4,nic:1 --wrap 'srun -n1 --gpus=small:2,big:1 printenv CUDA_VISIBLE_DEVICES; srun -n2 --tres-per-task=gres/nic=1 true'
  0,2,3
  srun: error: *the step asks for 2 of nic, but the job has 1 on g1 (glob)
