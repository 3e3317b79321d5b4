fixture: tiny

A new reason begins a new spell. Nodes that are set down together have one spell each.

  $ events() { sacctmgr -nP show event format=NodeName,State,Reason,User,End "$@" | sed 's/|2[-0-9T:]*$/|ended/' | sort; }
  $ scontrol update NodeName=n1 State=DRAIN Reason=fan; scontrol update NodeName=n1 Reason='fan ordered'; scontrol update NodeName=n[2-3] State=DOWN Reason=power
  $ scontrol update NodeName=n3 State=RESUME; events Reason=fan,'fan ordered'; events Nodes=n[2-3] | grep DOWN
  n1|DRAIN|fan ordered|root(0)|Unknown
  n1|DRAIN|fan|root(0)|ended
  n2|DOWN|power|root(0)|Unknown
  n3|DOWN|power|root(0)|ended

  $ events States=DOWN; events CondFlags=Open Nodes=n1; events States=DOWN All_Time Nodes=n3; events End=now-1hour; events User=wefta
  n2|DOWN|power|root(0)|Unknown
  n1|DRAIN|fan ordered|root(0)|Unknown
  n3|DOWN|power|root(0)|ended
  $ sacctmgr show event Event=Cluster; sacctmgr show event MinCPUs=2
  sacctmgr: error: Event=Cluster is not supported: only nodes have events
  sacctmgr: error: Unknown condition: MinCPUs
  [1]

The history outlives the controller. PrivateData=events hides it from users.

  $ weft down --dir $SCRATCH/cluster >/dev/null; weft up --dir $SCRATCH/cluster &>/dev/null; as_user wefta sacctmgr -nP show event Reason=fan format=NodeName
  n1
  $ echo PrivateData=events >>$SLURM_CONF; scontrol reconfigure &>/dev/null; as_user wefta sacctmgr -n show event; events Reason=fan
  n1|DRAIN|fan|root(0)|ended
