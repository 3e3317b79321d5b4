#!/bin/bash -l
# All 38 workq cores of a node, which take 342G by default.
#SBATCH --job-name=cpu
#SBATCH --account=mwaops
#SBATCH --partition=workq
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=38
#SBATCH --time=00:05:00
echo "$SLURM_NTASKS tasks on $SLURM_JOB_NODELIST, with ${SLURM_MEM_PER_CPU}M each"
