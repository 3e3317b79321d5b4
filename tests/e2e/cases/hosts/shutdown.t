fixture: tiny

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login n1' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ start etcd ctl standby; enlist login n1; settled() { wait_for "on login scontrol ping | grep 'is up to date'"; }; settled
  $ alive() { echo $(for host in ctl standby login n1; do ps -o stat= -p ${daemon[$host]} | grep -qv Z && echo $host; done); }
  $ job=$(user_on login sbatch --parsable -w n1 --wrap 'touch began; await go; touch ended'); await began

NoResp makes an agent connect again.

  $ on ctl scontrol update NodeName=n1 State=NoResp; wait_output "grep -c 'attached to' $SCRATCH/n1/log" 2; wait_output 'on ctl sinfo -hN -n n1 -o %t | sort -u' mix

Only an administrator shuts down. The controllers can go without the agents.

  $ user_on login scontrol shutdown; on ctl scontrol shutdown everything
  slurm_shutdown error: Access/permission denied* (glob)
  invalid shutdown argument:everything
  [1]
  $ on standby scontrol shutdown slurmctld; wait_output alive 'login n1'

All daemons go together, and the command names those that it cannot reach.

  $ start ctl standby; settled; wait_for 'on n1 sinfo'; on ctl scontrol shutdown; wait_output alive ''
  scontrol: warning: the agents of * are not connected, or are of an earlier release, and are not stopped (glob)
  $ cat "$SCRATCH"/{ctl,standby,login,n1}/log | grep -c 'shut down, as an administrator has asked'
  6

The job has run on, and its end is not lost.

  $ touch go; await ended; start ctl standby login n1; settled; SLURM_CONF=$(config_of login); wait_state $job COMPLETED

After an abort the other controller leads.

  $ leader() { scontrol ping | sed -n 's/ leads;.*//p'; }; first=$(leader); prlimit --core=0 --pid ${daemon[$first]}
  $ on $first scontrol abort; wait_for "! alive | grep $first"; wait_for "leader | grep -v $first"; unset "daemon[$first]"
