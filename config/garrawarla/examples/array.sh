#!/bin/bash
# Eight observations, four at a time.
#SBATCH --job-name=calibrate
#SBATCH --array=1-8%4
#SBATCH --cpus-per-task=10
#SBATCH --time=00:05:00
echo "observation $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT on $SLURMD_NODENAME"
