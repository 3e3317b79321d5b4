#!/bin/bash
# A whole node of 512G.
#SBATCH --partition=bigMem
#SBATCH --exclusive
#SBATCH --mem=400000
#SBATCH --time=10
echo "$SLURM_CPUS_ON_NODE CPUs and ${SLURM_MEM_PER_NODE}M of $SLURMD_NODENAME"
