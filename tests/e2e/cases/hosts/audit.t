fixture: tiny

The audit trail names the host that each change came from.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login n1' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379 RebootProgram=/bin/true
  $ cp $SCRATCH/ctl/slurm.conf $SCRATCH/standby; cp -r $SCRATCH/ctl/state $SCRATCH/standby; start etcd ctl; enlist login n1; start standby
  $ admin add user wefta Account=root AdminLevel=Operator; user_on login sacctmgr -iQ add qos urgent
  $ on n1 scontrol update NodeName=n1 State=DRAIN Reason=fan; scontrol reboot n2; scontrol cancel_reboot n2
  $ weft token --reusable image n3 >/dev/null; weft revoke --token image; weft revoke n1
  $ trail() { on $1 sacctmgr -nP show transactions format=Actor,Host,Action,Where; }; trail ctl
  root|ctl|Add Tokens|login,n1
  weft join|login|Add Hosts|login
  weft join|n1|Add Hosts|n1
  root|ctl|Add Associations|User=wefta Account=root
  root|ctl|Load Users|wefta
  wefta|login|Add QOS|urgent
  root|n1|Modify Nodes|n1
  root|ctl|Reboot Nodes|n2
  root|ctl|Cancel Reboots|n2
  root|ctl|Add Tokens|n3
  root|ctl|Revoke Tokens|image
  root|ctl|Revoke Hosts|n1

Root on a login host is nobody's administrator, and cannot read the trail.

  $ trail login
  sacctmgr: error: Access/permission denied: login is not among AdminHosts, so its root can only look
  [1]

The standby has the trail and all that was imported, and goes on from there.

  $ cp -r $REPOSITORY/tests/moving/recordings/24.11 slurm; for name in sacct sacctmgr scontrol squeue strigger; do ln -s $REPOSITORY/tests/moving/stand-in slurm/$name; done
  $ import() { on $1 weft import --slurm-conf $SLURM_CONF --slurm-bin slurm "${@:2}"; }; import ctl | grep 'Job records'
    Job records   9 added, 0 there already
  $ state() { on $1 sh -c 'sacct -aDnP -S 2020-01-01; sshare -anP -o Account,User,FairShare; scontrol show licenses; sacctmgr -nP show transactions'; }
  $ state ctl >before; wait_for 'scontrol takeover'; wait_for 'logged standby "epoch .* begins"'; wait_for 'on standby sinfo'
  $ state standby | diff before - | sed -n 's/^> [^|]*|//p; /^</p'
  Take Over|root|standby|From=ctl
  $ import standby --since 2020-01-01 | grep -E 'Job records|Accounts'
    Job records   0 added, 9 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 0 added or changed, 0 deleted
