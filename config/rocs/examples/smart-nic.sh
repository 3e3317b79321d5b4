#!/bin/bash
# A node with a free BlueField-2.
#SBATCH --gres=nic:bluefield2:1
#SBATCH --time=10
echo "the NIC of $SLURMD_NODENAME"
