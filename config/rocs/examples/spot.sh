#!/bin/bash
# Beyond the cap of two A100s, for as long as nobody else needs them. It is warned, and then requeued.
#SBATCH --qos=spot
#SBATCH --gpus-per-node=a100:4
#SBATCH --signal=R:USR1@60
#SBATCH --time=10
# shellcheck disable=SC2016  # The task's shell expands these.
srun bash -c 'trap "echo saving a checkpoint; exit" USR1; echo "run ${SLURM_RESTART_COUNT:-0} on GPUs $CUDA_VISIBLE_DEVICES"'
