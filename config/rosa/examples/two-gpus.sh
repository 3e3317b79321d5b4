#!/bin/bash
# Both GPUs of a node.
#SBATCH --partition=multi_gpu
#SBATCH --gres=gpu:2
#SBATCH --time=10
echo "GPUs $CUDA_VISIBLE_DEVICES of $SLURMD_NODENAME"
