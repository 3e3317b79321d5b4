fixture: current-accounting

  $ admin add account science MaxJobs=3; admin add account lab,bio,empty Parent=science; admin add user wefta Account=lab,bio DefaultAccount=bio; admin add user ghost Account=lab MaxJobs=1
  $ show() { sacctmgr -nP show "$@" | xargs; }

A word that changes a listing is not taken for a name.

  $ show assoc user=wefta onlydefaults format=account
  bio
  $ show assoc account=science withsubaccounts format=account,user
  science| bio| bio|wefta empty| lab| lab|ghost lab|wefta
  $ for word in withdeleted woplimits wopinfo; do show assoc account=lab $word format=user,parentname,maxjobs; done
  |science|3 ghost||1 wefta||3
  |science| ghost||1 wefta||
  || ghost||1 wefta||
  $ show assoc account=lab user=wefta format=qos; show assoc account=lab user=wefta withrawqos format=user,qos
  normal
  wefta|

An association's lineage and parent follow the tree.

  $ show assoc account=lab user=wefta format=lineage; [ $(show assoc account=lab user=wefta format=parentid) = $(show assoc account=lab user= format=id) ]
  /science/lab/0-wefta/
  $ show qos normal format=name,id; show cluster format=nodecount,nodenames
  normal|1
  4|n[1-4]

  $ sacctmgr -nP show problem
  tiny|empty||Account has no users
  ||ghost|User does not have a uid
  $ scontrol -Q create ReservationName=Class StartTime=now Duration=9 Users=root Nodes=n2; show reservation Class format=name,tres,nodename; sacctmgr show runawayjobs
  Class|cpu=4|n2
  Runaway Jobs: No runaway jobs found on cluster tiny
  $ sacctmgr -i delete reservation Class
  sacctmgr: error: 'reservation' can only be shown
  [1]

  $ j=$(sbatch --parsable -W -o /dev/null --wrap true); admin modify job jobid=$j set extra=audited; sacct -nPX -j $j -o Extra
  audited
