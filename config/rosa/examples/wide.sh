#!/bin/bash
# 80 tasks, which span four nodes.
#SBATCH --job-name=wide
#SBATCH --ntasks=80
#SBATCH --time=10
srun printenv SLURMD_NODENAME | sort | uniq -c
