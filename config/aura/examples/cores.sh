#!/bin/bash
# Sixteen whole cores, with a limit on the memory of all their processes together.
#SBATCH --cpus-per-task=16
#SBATCH --hint=nomultithread
#SBATCH --mem=64G
#SBATCH --time=10
echo "$SLURM_CPUS_ON_NODE cores and ${SLURM_MEM_PER_NODE}M"
