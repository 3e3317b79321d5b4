#!/bin/bash
# One GPU of any Tesla model.
#SBATCH --partition=gpu
#SBATCH --gpus=1
#SBATCH --constraint=Tesla
#SBATCH --time=10
echo "GPU $CUDA_VISIBLE_DEVICES of $SLURMD_NODENAME"
