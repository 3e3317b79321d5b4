fixture: tiny

Nodes that scontrol has created outlast a restart and a reconfiguration, and join the partitions of their features.

  $ printf '%s\n' MaxNodeCount=7 'NodeSet=rented Feature=rented' 'PartitionName=burst Nodes=rented' >>"$SLURM_CONF"; scontrol reconfigure >/dev/null
  $ j=$(sleeper -w n1); wait_state $j RUNNING; waiting=$(sleeper -w n1 --exclusive)
  $ scontrol create 'NodeName=a[1-2]' CPUs=8 RealMemory=8000 Features=rented 'NodeAddr=10.0.0.[1-2]'
  $ scontrol update NodeName=n2 Features=rented Weight=9; scontrol update NodeName=a2 Weight=7 Comment=spot
  $ kill $(cat "$WEFT_DIR/pids/weftctld"); wait_for "! kill -0 $(cat "$WEFT_DIR/pids/weftctld")"; weft up --dir "$WEFT_DIR" >/dev/null
  $ sinfo -hN -p burst -o '%N %o %w'
  a1 10.0.0.1 1
  a2 10.0.0.2 7
  n2 n2 9

A reconfiguration puts back what the file says about its own nodes, and warns of that.

  $ scontrol reconfigure 2>&1 | grep warning; sinfo -hN -p burst -O NodeList:3,Weight:2,Comment:7
  warning: the file replaces the values that scontrol has set for n2
  a1 1 (null) 
  a2 7 spot   
  $ srun -Q -p burst -w a2 printenv SLURMD_NODENAME; scancel $j; wait_state $waiting RUNNING
  a2

Each refusal names its cause, and changes nothing.

  $ scontrol create NodeName=n1; scontrol create 'NodeName=b[1-9]'; scontrol create NodeName=b1 CPUs=many; scontrol create NodeName=b1 NodeAddr=x,y
  Invalid node name specified: 'n1' is in use already
  Node table is full: the cluster would have 1? nodes, and MaxNodeCount is 7 (glob)
  CPUs: 'many' is not * (glob)
  NodeAddr has 2 values for 1 node
  [1]
  $ j=$(sleeper -p burst -w a1); wait_state $j RUNNING; scontrol delete 'NodeName=a[1-2]' 2>&1 | mask j; scontrol delete NodeName=n2
  Requested nodes are busy: removing node a1 would strand 1 job (<j>)
  Invalid node state specified: n2 is in slurm.conf; remove it there, and reconfigure
  [1]
  $ scontrol update NodeName=n2 CPUs=3; scontrol update NodeName=n2 State=POWER_DOWN; scontrol reboot n2
  Update of this parameter is not supported: CPUs; change slurm.conf and reconfigure
  slurm_update error: Invalid node state specified: POWER_DOWN needs SuspendProgram and ResumeProgram in slurm.conf
  *slurm.conf has no RebootProgram (glob)
  [1]

A line in the file takes the place of a created node.

  $ echo 'NodeName=a2 CPUs=2 RealMemory=1000' >>"$SLURM_CONF"; scontrol reconfigure >/dev/null; scontrol show node a2 | fields CPUTot State
  CPUTot=2 State=IDLE
