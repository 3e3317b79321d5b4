fixture: tiny

A job of a higher tier suspends one of a lower, which goes on when its cores are free.

  $ printf '%s\n' PreemptType=preempt/partition_prio PreemptMode=SUSPEND,GANG 'PartitionName=urgent Nodes=n1 PriorityTier=9' >> "$SLURM_CONF"; scontrol reconfigure > /dev/null
  $ low=$(sbatch --parsable -w n1 --exclusive --mem=100 --wrap 'touch began; await go; echo low >> order'); await began
  $ high=$(sbatch --parsable -p urgent --mem=100 --wrap 'await on; echo high >> order'); squeue -h -S i -o %T; scontrol show job $low | fields PreemptedBy | mask high
  SUSPENDED
  RUNNING
  PreemptedBy=<high>
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up > /dev/null; touch go on; wait_gone; xargs < order
  high low

Under OverSubscribe, jobs share cores once there are no idle ones.

  $ scontrol create PartitionName=shared Nodes='n[1-2]' OverSubscribe=FORCE:2; cpus=$(sinfo -h -n n1,n2 -p shared -o %c)
  $ for _ in 1 2 3 4 5; do sleeper -p shared -c$cpus --mem=10 > /dev/null; done; squeue -h -S i -o '%t%N' | xargs; sinfo -h -p shared -o %h
  Rn1 Rn2 Rn1 Rn2 PD
  FORCE:2
