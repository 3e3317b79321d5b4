fixture: current-gpu

A node in the state FUTURE is listed only on request, and a job may wait for it.

  $ scontrol update NodeName=g2 State=FUTURE; sinfo -hN -o '%N %T'; sinfo -hR; scontrol show nodes | grep -c NodeName=
  g1 idle
  1
  $ sinfo -FhN -o '%N %t %T' -n g2; sinfo -h -t future -o %N; scontrol show node g2 | fields State
  g2 futr future
  g2
  State=FUTURE
  $ j=$(sleeper -w g2); scontrol update NodeName=g2 State=RESUME; wait_state $j RUNNING; scancel $j

Jobs go by the active features.

  $ scontrol update NodeName=g1 ActiveFeatures=fast; sinfo -h -n g1 -o '%f %b'; srun -C ib printenv SLURMD_NODENAME
  fast,ib fast
  g2
  $ scontrol update NodeName=g2 ActiveFeatures=fast
  slurm_update error: Active features not subset of available features: g2 lacks 'fast'
  [1]
  $ scontrol update NodeName=g1 AvailableFeatures=fast,new; scontrol show node g1 | fields AvailableFeatures ActiveFeatures
  AvailableFeatures=fast,new ActiveFeatures=fast,new

A node's generic resources are checked as those of slurm.conf are.

  $ scontrol update NodeName=g2 Gres=gpu:t4:2,nic:2; srun --gres=nic:2 printenv SLURMD_NODENAME
  warning: Gres: 'nic' is offered although GresTypes lacks it
  g2
  $ scontrol update NodeName=g2 Gres=gpu:t4:3
  warning: Gres: 3 of gpu:t4 * (glob)

A cloud's names for a machine are stored.

  $ scontrol update NodeName=g2 InstanceId=i-12 InstanceType=large NodeHostname=rented NodeAddr=127.0.0.2; kill $(cat "$WEFT_DIR/pids/weftctld"); wait_for "! kill -0 $(cat "$WEFT_DIR/pids/weftctld")"; weft up --dir "$WEFT_DIR" >/dev/null
  $ scontrol show node g2 | fields InstanceId InstanceType; sacctmgr -nP show instance Nodes=g[1-2] format=NodeName,InstanceId
  InstanceId=i-12 InstanceType=large
  g2|i-12

Where a node's agent is.

  $ scontrol update NodeName=g2 NodeHostname=rented NodeAddr=127.0.0.2; scontrol show aliases rented; sinfo -h -n g2 -O NodeHost:7,Port:4; scontrol getaddrs g2
  g2
  rented 6818
  g2: 127.0.0.2:6818
  $ j=$(sleeper -w g2); wait_state $j RUNNING; scontrol show slurmd g2 | grep 'Steps\|Hostname' | mask j
  Active Steps             = <j>.batch
  Hostname                 = rented

  $ scontrol errnumstr 2017; scontrol errnumstr 2; scontrol setdebugflags +Backfill
  Invalid job id specified
  No such file or directory
  scontrol: warning: setdebugflags has no effect: the log has only a level; see setdebug
