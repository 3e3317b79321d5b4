fixture: tiny

A broken file is refused whole, with every error, and clients go on working.

  $ j=$(sleeper -p short); cp "$SLURM_CONF" good
  $ printf 'PartitionName=a Nodes=n1\nPartitionName=b Nodes=n71\nPartitionName=c Nodes=n1 MaxTme=5\n' >> "$SLURM_CONF"
  $ scontrol reconfigure
  slurm_reconfigure error: The configuration is unchanged, since the file has errors:
  */slurm.conf:17: error: *n71* (glob)
  */slurm.conf:18: error: *did you mean MaxTime? (glob)
  [1]
  $ sinfo -h -o %R | xargs
  main short

So is one that would strand a job.

  $ sed s/=short/=shrot/ good > "$SLURM_CONF"; scontrol reconfigure
  *removing partition short would strand 1 job (70001) (glob)
  [1]

A new node joins, and what scontrol had changed is reported as it is undone.

  $ scontrol update PartitionName=main MaxTime=5
  $ { cat good; echo 'NodeName=n5 RealMemory=1000'; echo 'PartitionName=new Nodes=n5'; } > "$SLURM_CONF"; scontrol reconfigure
  warning: the file replaces what was set by: scontrol update PartitionName=main MaxTime=5
  $ batch -p new --wrap 'echo $SLURMD_NODENAME'; squeue -h -o %T
  n5
  RUNNING
