#!/bin/bash --login
# One task of 20 cores and a GPU on each of two nodes.
#SBATCH --job-name=two-nodes
#SBATCH --partition=gpuq
#SBATCH --nodes=2
#SBATCH --gres=gpu:1
#SBATCH --ntasks-per-node=1
#SBATCH --cores-per-socket=20
#SBATCH --cpus-per-task=20
#SBATCH --time=00:05:00
srun -n 2 -N 2 --label printenv SLURMD_NODENAME
