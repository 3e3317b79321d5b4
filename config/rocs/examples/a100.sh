#!/bin/bash
# One A100, with CPUs and memory counted by the GPU.
#SBATCH --gpus-per-node=a100:1
#SBATCH --cpus-per-gpu=4
#SBATCH --mem-per-gpu=40GB
#SBATCH --time=10
echo "GPU $CUDA_VISIBLE_DEVICES and $SLURM_CPUS_ON_NODE CPUs of $SLURMD_NODENAME"
