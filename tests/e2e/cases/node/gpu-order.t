fixture: tiny

GPUs are numbered in the order of their PCI addresses, as nvidia-smi numbers them, and CUDA is told to do the same.
Here the first card on the bus is /dev/nvidia2.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ cards=('2 0 GPU-a 0 0 81920 1 NVIDIA A100' '0 0 GPU-b 0 0 81920 1 NVIDIA A100' '1 0 GPU-c 0 0 81920 1 NVIDIA A100')
  $ gpus "${cards[@]}"; this_machine with_gpus; devices() { scontrol -d show node | awk '/Device=/ {print $1, $2}' | sort | xargs; }; devices
  Device=gpu:0 Files=/dev/nvidia2 Device=gpu:1 Files=/dev/nvidia0 Device=gpu:2 Files=/dev/nvidia1
  $ show='echo $SLURM_JOB_GPUS $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER ${ROCR_VISIBLE_DEVICES-unset} $(opens)'
  $ j=$(sleeper --mem=100 --gres=gpu:1); wait_state $j RUNNING; srun --jobid=$j sh -c "$show"
  0 0 PCI_BUS_ID unset opens nvidia2 nvidia3

When the numbers change, as they do from those of the device files, a running job keeps its card and nobody else gets it.

  $ gpus "${cards[@]:1}" "${cards[0]}"; scontrol reconfigure; wait_output devices '.*gpu:2 Files=/dev/nvidia2'
  $ srun --jobid=$j opens; srun -Q --mem=100 --gres=gpu:2 opens; scancel $j; wait_gone
  opens nvidia2 nvidia3
  opens nvidia0 nvidia1 nvidia3

Cards that gres.conf lists get the driver's numbers too.

  $ gpus "${cards[@]}"; printf 'AutoDetect=nvml\nName=gpu Type=a100 File=/dev/nvidia[0-2]\n' > "$(dirname "$SLURM_CONF")/gres.conf"
  $ scontrol reconfigure; wait_output devices 'Device=gpu:0 Files=/dev/nvidia2 .*'; srun -Q --mem=100 --gres=gpu:1 sh -c "$show"
  0 0 PCI_BUS_ID unset opens nvidia2 nvidia3
