#!/bin/bash
# The node with Intel SGX.
#SBATCH --constraint=sgx
#SBATCH --time=10
echo "SGX on $SLURMD_NODENAME"
