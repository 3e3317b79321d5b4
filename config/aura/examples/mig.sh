#!/bin/bash
# A free MIG instance of the smallest profile.
#SBATCH --gres=gpu:2g.20gb:1
#SBATCH --mem=16G
#SBATCH --time=10
echo "instance $CUDA_VISIBLE_DEVICES"
