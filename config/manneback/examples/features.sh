#!/bin/bash
# Either of two processor generations, in whichever partition has room first.
#SBATCH --partition=Def,cp3
#SBATCH --constraint="Milan|SkyLake"
#SBATCH --cpus-per-task=8
#SBATCH --time=10
echo "$SLURM_CPUS_PER_TASK CPUs of $SLURMD_NODENAME, in $SLURM_JOB_PARTITION"
