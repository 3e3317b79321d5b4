#!/bin/bash
# 80 tasks, which span four nodes.
#SBATCH --job-name=wide
#SBATCH --ntasks=80
#SBATCH --time=10
echo "$SLURM_TASKS_PER_NODE tasks on $SLURM_JOB_NODELIST"
