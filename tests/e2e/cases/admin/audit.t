fixture: tiny

Every administrative change leaves a record. `trail` prints those that are new.

  $ seen=0; trail() { sacctmgr -nP show transactions format=${1:-Actor,Action,Where,Info} >trail; tail -n +$((seen + 1)) trail; seen=$(wc -l <trail); }
  $ admin add account lab Fairshare=3; admin add user wefta Account=lab AdminLevel=Operator; admin add user weftb Account=lab
  $ as_user wefta sacctmgr -iQ add qos urgent Description='in a hurry'; admin modify user weftb set MaxJobs=20; admin delete qos urgent; trail
  root|Add Accounts|lab|Fairshare=3
  root|Add Associations|User=wefta Account=lab|
  root|Load Users|wefta|AdminLevel=Operator
  root|Add Associations|User=weftb Account=lab|
  wefta|Add QOS|urgent|Description='in a hurry'
  root|Modify Associations|User=weftb Account=lab|MaxJobs=20
  root|Remove QOS|urgent|

  $ as_user wefta scontrol create reservation Users=weftb Nodes=n4 StartTime=uts4000000000 Duration=60 >/dev/null; scontrol delete ReservationName=weftb_1
  $ weft lease add n4 weftb >/dev/null; as_user weftb weft lease end n4 >/dev/null
  $ scontrol update PartitionName=short MaxTime=45; scontrol update NodeName=n[3-4] State=DOWN Reason='no power'; scontrol update NodeName=n[3-4] State=RESUME
  $ scontrol update NodeName=n2 Weight=7; scontrol create NodeName=extra CPUs=2 State=CLOUD; scontrol delete NodeName=extra
  $ strigger --set --down --program=/bin/true; strigger --clear --id=1; trail
  wefta|Add Reservations|weftb_1|Users=weftb Nodes=n4 StartTime=2096-10-02T07:06:40Z Duration=60
  root|Remove Reservations|weftb_1|
  root|Add Leases|n4|User=weftb
  weftb|Remove Leases|n4|
  root|Modify Partitions|short|MaxTime=45
  root|Modify Nodes|n[3-4]|State=DOWN Reason='no power'
  root|Modify Nodes|n[3-4]|State=RESUME
  root|Modify Nodes|n2|Weight=7
  root|Add Nodes|extra|CPUs=2 State=CLOUD
  root|Remove Nodes|extra|
  root|Add Triggers|down|Program=/bin/true
  root|Remove Triggers|Id=1|

  $ scontrol reconfigure &>/dev/null; trail >/dev/null; echo MaxArraySize=77 >>$SLURM_CONF; scontrol reconfigure &>/dev/null; trail Action,Info
  Reconfigure|*MaxArraySize*77* (glob)
  $ weft backup saved.db >/dev/null; scontrol setdebug error; scontrol setdebug info; sdiag --reset >/dev/null; trail Action,Info
  Make Backup|
  Set Log Level|Level=error
  Set Log Level|Level=info
  Reset Statistics|

What users do with their own jobs is not recorded, and nor is a request that is refused. What an operator does with
another's job is, and so is an operator's change to their own.

  $ a=$(sleeper_as weftb -H); b=$(sleeper_as weftb -H); own=$(sleeper_as wefta -H)
  $ as_user weftb scontrol update JobId=$a Comment=mine; as_user weftb scancel $own 2>/dev/null; as_user weftb sacctmgr -i add qos mine 2>/dev/null
  [1]
  $ scontrol update NodeName=n9 State=DRAIN Reason=none 2>/dev/null; trail
  $ as_user wefta scontrol update JobId=$own Priority=99; as_user wefta scancel $own; as_user wefta scontrol update JobId=$a TimeLimit=5; as_user wefta scancel -u weftb
  $ trail >new; mask own a b <new
  wefta|Modify Jobs|<own>|User=wefta Priority=99
  wefta|Modify Jobs|<a>|User=weftb TimeLimit=5
  wefta|Cancel Jobs|<b>,<a>|User=weftb
  $ a=$(sleeper_as weftb); wait_state $a RUNNING; srun --jobid $a --overlap true; as_user weftb scancel $a; trail >new; mask a <new
  root|Add Steps|<a>.0|User=weftb Name=true

Each record is also one line of the log, whatever its text holds.

  $ scontrol update NodeName=n1 State=DRAIN Reason=$'one\naudit: two'; grep -o 'audit: .* n1: .*' $SCRATCH/cluster/log/weftctld.log
  audit: root on *: Modify Nodes: n1: State=DRAIN Reason='one\naudit: two' (glob)
  $ [[ $(grep -c 'audit: [a-z]* on ' $SCRATCH/cluster/log/weftctld.log) == $(sacctmgr -n show transactions | wc -l) ]]

Conditions select records. A user who is no operator sees only their own.

  $ list() { sacctmgr -nP show transactions format=Action "$@" | paste -sd,; }
  $ list Actor=weftb; list action='add qos,Remove QOS'; list Users=weftb Actor=root; list Accounts=lab End=now+60; list Start=now+60; list Host=elsewhere
  Remove Leases
  Add QOS,Remove QOS
  Add Associations,Modify Associations,Add Leases,Add Steps
  Add Accounts,Add Associations,Add Associations,Modify Associations
  
  
  $ as_user weftb sacctmgr -nP show transactions format=Actor,Action; as_user wefta sacctmgr -nP show transactions Action='Make Backup' format=Actor
  weftb|Remove Leases
  root
  $ sacctmgr show transactions Colour=red
  sacctmgr: error: Unknown condition: Colour
  [1]

A long trail comes in pages, each record once. A large load shares records, and names every account.

  $ trail >/dev/null; for round in 1 2 3 4; do admin add account $(seq -s, -f "r${round}_%g" 150); done; trail Where >new; sort -u new | wc -l
  600
  $ seq -f "Account - 'big%g':Fairshare=2" 3000 >big.cfg; admin load big.cfg; trail Where >new; tr , '\n' <new | sort -u | wc -l; (($(wc -l <new) < 30))
  3000

The trail outlives the controller, and a restore adds to the backup's.

  $ weft restore saved.db >/dev/null; wait_for 'scontrol ping'; sacctmgr -nP show transactions format=Actor,Action | tail -2
  root|Make Backup
  weft restore|Restore Backup
