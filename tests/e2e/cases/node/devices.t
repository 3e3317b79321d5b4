fixture: site-rosa

A job can open only its own GPUs, and its variable is right from inside that view.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ end_agent; with_gpus weft up > /dev/null
  $ show='echo "[$CUDA_VISIBLE_DEVICES] [$SLURM_JOB_GPUS] $(opens)"'
  $ for n in 1 2; do as_user wefta sbatch -Q -p multi_gpu -w icsnode41 --gres=gpu:1 -o job-$n --wrap "$show; await go"; done
  $ wait_for '[ -s job-1 -a -s job-2 ]'; cat job-1 job-2
  [0] [0] opens nvidia0 nvidia2 nvidia3
  [0] [1] opens nvidia1 nvidia2 nvidia3

One without a GPU does not get the submitter's variable, and can open none of the node's. The other two are
not in gres.conf, and no driver has listed them.

  $ CUDA_VISIBLE_DEVICES=0,1 batch -p multi_gpu -w icsnode41 --wrap "printenv CUDA_VISIBLE_DEVICES | wc -c; $show"; touch go
  1
  [] [] opens nvidia2 nvidia3

A step has its own part of the job's, and a task is told of its part of the step's.

  $ job=$(sleeper -p multi_gpu -n4 --gres=gpu:2); wait_state $job RUNNING; step() { srun --jobid=$job "$@"; }
  $ step --exact -n1 --gpus=1 sh -c 'touch first; await go-on' & await first
  $ step --exact -n1 --gpus=1 sh -c "$show"; step --exact -n1 --gres=none opens; touch go-on; wait
  [0] [0,1] opens nvidia1 nvidia2 nvidia3
  opens nvidia2 nvidia3
  $ bind() { step -l "$@" printenv CUDA_VISIBLE_DEVICES | sort | cut -d' ' -f2 | xargs; }
  $ bind -n2 --gpus-per-task=1; bind -n2 --gpus-per-task=1 --gpu-bind=none; bind -n4 --gpu-bind=single:2; bind -n3 --gpu-bind=map_gpu:1*2,0; bind -n2 --gpu-bind=mask_gpu:0x3,2
  0 1
  0,1 0,1
  0 0 1 1
  1 1 0
  0,1 1
  $ step -n1 --gpu-bind=map_gpu:2 true; srun --gpu-bind=nearest true
  *--gpu-bind names GPU 2, and the step has 2 here, counted from 0* (glob)
  srun: error: Invalid --gpu-bind specification: 'nearest' is not none, closest, * (glob)
  [255]
  $ scancel $job; batch -p multi_gpu -n2 --gres=gpu:2 --gpu-bind=map_gpu:1,0 --wrap 'srun -l printenv CUDA_VISIBLE_DEVICES | sort | xargs'
  0: 1 1: 0

Jobs with shards share one card, which no job can then have whole.

  $ configure 's/^(GresTypes=.*)/\1,shard/; s/(NodeName=icsnode41 .*Gres=[^ ]*)/\1,shard:8/'
  $ for n in 1 2; do sbatch -Q -p multi_gpu --gres=shard:2 -o shard-$n --wrap "$show \$SLURM_SHARDS_ON_NODE; await end"; done
  $ wait_for '[ -s shard-1 -a -s shard-2 ]'; cat shard-1 shard-2
  [0] [0] opens nvidia0 nvidia2 nvidia3 2
  [0] [0] opens nvidia0 nvidia2 nvidia3 2
  $ j=$(sleeper -p multi_gpu -w icsnode41 --gres=gpu:2); wait_reason $j Resources; touch end; wait_state $j RUNNING
