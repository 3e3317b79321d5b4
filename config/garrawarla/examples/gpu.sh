#!/bin/bash -l
# A GPU job that fits beside cpu.sh: 29G is what that leaves of a node.
#SBATCH --job-name=gpu
#SBATCH --partition=gpuq
#SBATCH --gres=gpu:1,tmp:200g
#SBATCH --mem=29g
#SBATCH --time=00:05:00
echo "GPU $CUDA_VISIBLE_DEVICES of $SLURMD_NODENAME, with ${SLURM_MEM_PER_NODE}M"
