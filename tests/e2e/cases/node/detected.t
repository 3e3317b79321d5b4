fixture: tiny

On a server with MIG, `weft up` is all the set-up there is.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ cards=('0 0 GPU-a 0 0 81920 1 NVIDIA A100 80GB PCIe' '1 0 GPU-b 0 0 81920 ffff NVIDIA A100 80GB PCIe' '1 2 MIG-big 0 0 40960 0 NVIDIA A100 80GB PCIe MIG 3g.40gb')
  $ gpus "${cards[@]}" '1 3 MIG-x 0 0 20480 0 NVIDIA A100 80GB PCIe MIG 2g.20gb' '1 5 MIG-y 0 0 20480 0 NVIDIA A100 80GB PCIe MIG 2g.20gb'
  $ this_machine with_gpus; sinfo -h -o '%G %t'; scontrol -d show node | grep Device=
  gpu:a100:1,gpu:3g.40gb:1,gpu:2g.20gb:2 idle
     Device=gpu:0 Files=/dev/nvidia0 UUID=GPU-a Cores=* (glob)
     Device=gpu:1 Files=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap156,/dev/nvidia-caps/nvidia-cap157 UUID=MIG-big Cores=0* (glob)
     Device=gpu:2 Files=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap165,/dev/nvidia-caps/nvidia-cap166 UUID=MIG-x Cores=0* (glob)
     Device=gpu:3 Files=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap183,/dev/nvidia-caps/nvidia-cap184 UUID=MIG-y Cores=0* (glob)
  $ show='echo $CUDA_VISIBLE_DEVICES $(nice) $(dirname $(dirname $TMPDIR)) $(opens 156 165 183)'
  $ srun --mem=100 -t5 --gres=gpu:a100:1 sh -c "$show"; srun --mem=100 --gres=gpu:2g.20gb:2 sh -c "$show"
  0 0 /var/tmp opens nvidia0 nvidia2 nvidia3
  MIG-x,MIG-y 10 /var/tmp opens nvidia1 nvidia2 nvidia3 nvidia-cap165 nvidia-cap183

After a new cut, the node is drained until its line says what it has. A job on an instance that remains is untouched.

  $ j=$(sleeper --mem=100 --gres=gpu:2g.20gb:1); wait_state $j RUNNING
  $ gpus "${cards[@]::2}" '1 1 MIG-one 0 0 10240 0 NVIDIA A100 80GB PCIe MIG 1g.10gb' '1 3 MIG-x 0 0 20480 0 NVIDIA A100 80GB PCIe MIG 2g.20gb'
  $ scontrol reconfigure; wait_output 'sinfo -h -o %t' drng; sinfo -h -o %E
  gres/gpu:3g.40gb count reported lower than configured (0 < 1); gres/gpu:2g.20gb count reported lower than configured (1 < 2)
  $ configure "s/^NodeName=.*/$(with_gpus "$programs/weftd" --describe)/"; wait_output 'sinfo -h -o "%G %E"' 'gpu:a100:1,gpu:1g.10gb:1,gpu:2g.20gb:1 none'
  $ srun --jobid=$j printenv CUDA_VISIBLE_DEVICES; sinfo -h -O GresUsed:99; scancel $j; srun --mem=100 --gres=gpu:1g.10gb:1 printenv CUDA_VISIBLE_DEVICES 2>/dev/null
  MIG-x
  gpu:a100:0(IDX:N/A),gpu:1g.10gb:0(IDX:N/A),gpu:2g.20gb:1(IDX:2)
  MIG-one
