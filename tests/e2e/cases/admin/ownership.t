fixture: tiny

Users see each other's jobs, but cannot touch them or read their scripts.

  $ r=$(sleeper_as wefta); p=$(sleeper_as wefta -H -J mine); other() { as_user weftb "$@" 2>&1; }
  $ other scancel $r
  scancel: error: Kill job error on job id 70001: Access/permission denied: the job belongs to another user
  [1]
  $ { other scancel -s USR1 -f $r; other scontrol release $p; other scontrol requeue $r; other scontrol update JobId=$p Name=x
  >   other scontrol write batch_script $r -; other scancel -u wefta; } | grep -c 'Access/permission denied'
  7
  $ other scancel -p main; other squeue -h -S i -o '%u %j %T'
  wefta wrap RUNNING
  wefta mine PENDING
  $ as_user wefta scontrol write batch_script $r -
  #!/bin/sh
  exec sleep 600
  $ wait_for "[ -e $WEFT_DIR/spool/$r.0/script ]"; other cat "$WEFT_DIR"/{spool/$r.0/script,state/weft.db} | grep -c 'Permission denied'
  2

Nor can they run the cluster.

  $ { other scontrol reconfigure; other scontrol update NodeName=n1 State=DOWN Reason=x; other scontrol delete PartitionName=short
  >   as_user wefta scontrol suspend $r 2>&1; } | grep -c 'only an administrator.* may'
  4

A partition may be closed to all but some groups.

  $ scontrol create PartitionName=club Nodes=n4 AllowGroups=wefta; as_user wefta sbatch -Q -W -p club --wrap true
  $ other sbatch -p club --wrap true
  *User's group not permitted to use this partition: club is only for the groups wefta, but weftb is in weftb (glob)
  [1]
  $ other sinfo -h -o %R | xargs; scontrol delete PartitionName=club; sinfo -h -o %R | xargs
  main short
  main short
