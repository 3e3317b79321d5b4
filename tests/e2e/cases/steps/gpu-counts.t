fixture: tiny

  $ cat >> "$SLURM_CONF" <<'END'
  > GresTypes=gpu,nic
  > NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:4,nic:2
  > NodeName=one CPUs=8 RealMemory=8000 Gres=gpu:1
  > NodeName=mixed CPUs=8 RealMemory=8000 Gres=gpu:a:2,gpu:b:2,gpu:c:1
  > PartitionName=gpu Nodes=g[1-2],one,mixed
  > END
  $ cat > "$(dirname "$SLURM_CONF")/gres.conf" <<'END'
  > NodeName=mixed Name=gpu Type=a File=/dev/a[0-1] Flags=amd_gpu_env
  > NodeName=mixed Name=gpu Type=b File=/dev/b[0-1] Flags=intel_gpu_env,opencl_env
  > NodeName=mixed Name=gpu Type=c File=/dev/c0 Flags=no_gpu_env
  > END
  $ scontrol reconfigure > /dev/null
  $ cat > "$SCRATCH/bin/tasks" <<'END'
  > #!/bin/sh
  > srun -Q -l "$@" sh -c 'echo $SLURMD_NODENAME:$SLURM_CPUS_ON_NODE:$CUDA_VISIBLE_DEVICES' | sort -n | awk '{print $2}' | xargs -r
  > END
  $ chmod +x "$SCRATCH/bin/tasks"; job() { wait_output 'squeue -h' ''; salloc -Q -p gpu "${@:2}" bash -c "$1"; }

Each task is shown as its node, the step's CPUs there, and its GPUs. A ratio of tasks to GPUs counts either from the other.

  $ job 'tasks -n4 --ntasks-per-gpu=2; tasks --ntasks-per-gpu=1; tasks --gres=gpu:1 --ntasks-per-gpu=3; tasks --gpus=4 --gpus-per-task=2' -w g1 -n8 --gpus=4
  g1:8:0 g1:8:0 g1:8:1 g1:8:1
  g1:8:0 g1:8:1 g1:8:2 g1:8:3
  g1:8:0 g1:8:0 g1:8:0
  g1:8:0,1 g1:8:2,3
  $ job 'tasks --gpus=3 --ntasks-per-gpu=2' -w 'g[1-2]' --exclusive
  g1:8:0 g1:8:0 g1:8:1 g1:8:1 g2:8:0 g2:8:0

Steps inherit the job's ratio, so two that run together get different GPUs.

  $ job 'tasks; srun -n2 --exact sh -c "touch first; await go" & await first; tasks -n2 --exact; touch go; wait' -w g1 --gpus=2 --ntasks-per-gpu=2
  g1:4:0 g1:4:0 g1:4:1 g1:4:1
  g1:2:1 g1:2:1

CPUs and memory count by the step's GPUs, or by the job's if the step names none.

  $ job 'tasks -n1 --gpus=2 --cpus-per-gpu=3; tasks -n1 --cpus-per-gpu=1; tasks -n1 --cpus-per-gpu=3; tasks -n1 --mem-per-gpu=300' -w g1 -n8 --gpus=4 --mem=1000
  g1:6:0,1
  g1:4:0,1,2,3
  *--cpus-per-gpu comes to 12 CPUs on g1, but the job has 8 (glob)
  *the step needs 1200M on g1, but the job has 1000M (glob)
  $ job 'tasks -n1 --exact --gpus=1; SLURM_CPUS_PER_GPU=3 SLURM_GPUS=2 tasks -n1' -w g1 --gpus=4 --cpus-per-gpu=2
  g1:2:0
  g1:6:0,1
  $ job 'scontrol show job $SLURM_JOB_ID | grep -o "mem=[^,]*"' -w g1 --gres=gpu:1 --mem-per-gpu=12 --exclusive
  mem=48M

A step may ask for no GPU, and for all that the job has, however they are divided among its nodes.

  $ job 'tasks -n1 --gpus=0; SLURM_STEP_GRES=none tasks -n1; tasks --gpus=5' -w g1,one --exclusive
  g1:8:
  g1:8:
  g1:8:0,1,2,3 one:8:0

Steps wait for each other's generic resources.

  $ job 'srun -n1 --exact --gres=nic:2 sh -c "touch holds; await done" & await holds; tasks -I0 -n1 --exact --gres=nic:1; touch done; wait' -w g1 -n2 --gres=nic:2
  *Requested nodes are busy* (glob)

A launcher's daemons get all that the job has on their nodes, whatever the job and its script ask of each task.

  $ job 'export SLURM_EXACT=1; tasks --external-launcher -N2 -n2; mpiexec.mpich printenv SLURM_STEP_GPUS | xargs' -w 'g[1-2]' --ntasks-per-node=2 -c2 --gpus-per-task=1
  g1:4:0,1 g2:4:0,1
  0,1 0,1 0,1 0,1
  $ job 'tasks; unset SLURM_GPUS_PER_TASK; tasks' -w g1 -n2 --gpus-per-task=1
  g1:2:0 g1:2:1
  g1:2:0,1 g1:2:0,1

Each type of GPU is named by the variables that its Flags choose. The submitter's own do not reach the job.

  $ show='env | grep -E "^(CUDA_VISIBLE|ROCR_VISIBLE|ZE_AFFINITY|GPU_DEVICE)" | sort | xargs echo set:'
  $ CUDA_VISIBLE_DEVICES=3 batch -p gpu --gres=gpu:a:1 --wrap "$show"
  set: ROCR_VISIBLE_DEVICES=0
  $ job "for gres in gpu:a:1,gpu:b:1 gpu:c:1; do CUDA_VISIBLE_DEVICES= srun --gres=\$gres sh -c '$show'; done" -w mixed --exclusive
  set: GPU_DEVICE_ORDINAL=2 ROCR_VISIBLE_DEVICES=0 ZE_AFFINITY_MASK=2
  set:
  $ srun -Q -p gpu -w g1 --gpus=1 sh -c "$show"
  set: CUDA_VISIBLE_DEVICES=0 GPU_DEVICE_ORDINAL=0 ROCR_VISIBLE_DEVICES=0 ZE_AFFINITY_MASK=0

Counts that cannot both hold are refused.

  $ for options in '--gpus=1 --gpus-per-task=1 -n2' '-n3 --ntasks-per-gpu=2' '--gpus=4 -n2 --ntasks-per-gpu=2' '--gpus=1 -c2 --cpus-per-gpu=2'; do
  >   sbatch -p gpu $options --wrap true 2>&1 | sed 's/.*specification: //'; done
  --gpus=1 is not --gpus-per-task=1 times --ntasks=2
  --ntasks=3 is not a multiple of --ntasks-per-gpu=2
  --ntasks=2 is not --gpus=4 times --ntasks-per-gpu=2
  --cpus-per-gpu is mutually exclusive with --cpus-per-task
