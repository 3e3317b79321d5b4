#!/bin/bash
# Two V100s on one node.
#SBATCH --partition=gpu
#SBATCH --gres="gpu:TeslaV100:2"
#SBATCH --time=10
echo "GPUs $CUDA_VISIBLE_DEVICES of $SLURMD_NODENAME"
