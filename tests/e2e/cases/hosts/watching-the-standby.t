fixture: tiny

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login n1' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379 PurgeJobEnvAfter=1second
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ start etcd ctl; enlist login n1; SLURM_CONF=$(config_of login); settled() { for host in ${1:-ctl standby login n1}; do wait_for "on $host scontrol ping | grep 'is up to date'"; done; }

A standby that is missing cannot take over.

  $ scontrol ping; on ctl scontrol takeover
  Slurmctld(primary) at ctl is UP
  Slurmctld(backup) at standby is DOWN
  ctl leads; standby has not reported to it
  slurm_takeover error: standby is down, so ctl keeps the lead
  [1]

Nor can one that has never caught up. This one has another cluster's state, and cannot store a copy of the right one.

  $ obstacle=$SCRATCH/standby/state/.weft.db.new; mkdir $obstacle
  $ python3 -c 'import sqlite3, sys; copy = sqlite3.connect(sys.argv[2]); sqlite3.connect(sys.argv[1]).backup(copy); copy.executescript("UPDATE progress SET sequence = 1000000")' "$SCRATCH"/{cluster,standby}/state/weft.db
  $ start standby; wait_for 'scontrol ping | grep "standby is UP"'; on ctl scontrol takeover
  slurm_takeover error: standby has not caught up since it was started, so ctl keeps the lead
  [1]

Every host gives the same answer.

  $ rmdir $obstacle; settled; for host in ctl standby login n1; do on $host scontrol ping | head -2; done | sort | uniq -c
        4 Slurmctld(backup) at standby is UP
        4 Slurmctld(primary) at ctl is UP

Commands work on the standby's host, with the rights that their users have on the leader's.

  $ job=$(TOKEN=a-secret user_on standby sbatch --parsable --wrap 'touch began; await go'); await began; on standby squeue -h -o '%u %T %N'
  wefta RUNNING n1
  $ user_on standby scontrol update NodeName=n2 State=DRAIN Reason=mine; user_on standby scontrol takeover; on standby scontrol update NodeName=n2 State=DRAIN Reason=spare
  *Access/permission denied* (glob)
  slurm_takeover error: Access/permission denied* (glob)
  $ wait_for 'logged ctl "node n2: drained by root: spare"'; grep -c 'on standby.*n2' "$SCRATCH/ctl/log"
  1

A standby that stalls is seen to lag, in /metrics too.

  $ weft web --port 0 > address & web=$!; wait_for 'grep http address'
  $ metrics() { python3 -c 'import sys, urllib.request; print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read().decode())' $(cat address)metrics | grep "$1"; }
  $ kill -STOP ${daemon[standby]}; user_on login sbatch -Q -H --wrap true; wait_for 'scontrol ping | grep DOWN'; scontrol ping
  Slurmctld(primary) at ctl is UP
  Slurmctld(backup) at standby is DOWN
  ctl leads; standby lags by \d+ batch(es)? \([1-9]\d* s\), and last reported at 2\S+ (re)
  $ wait_for "metrics 'up.*standby.* 0'"; metrics '^weft_\(controller\|standby\)'; kill $web
  weft_controller_up{controller="ctl"} 1
  weft_controller_up{controller="standby"} 0
  weft_controller_leads{controller="ctl"} 1
  weft_controller_leads{controller="standby"} 0
  weft_standby_lag_batches\{controller="standby"\} [1-9]\d* (re)
  weft_standby_lag_seconds\{controller="standby"\} [1-9]\d* (re)
  $ kill -CONT ${daemon[standby]}; settled

The standby takes over on request, during a stream of submissions from its own host. None is lost or made twice.

  $ stream() { until [ -e enough ]; do user_on standby sbatch --parsable -H -J stream --wrap true; done > ids; }
  $ grown() { wait_for "(( \$(wc -l < ids) > $(wc -l < ids) + 10 ))"; }
  $ : > ids; stream & grown; on standby scontrol takeover; grown; touch enough; wait $!; settled; squeue -h -n stream -o %i | sort -n | cmp - ids; on ctl scontrol ping | head -2
  standby leads
  Slurmctld(backup) at standby is UP
  Slurmctld(primary) at ctl is UP
  $ on ctl scontrol takeover; on ctl scontrol takeover 2; on ctl scontrol takeover login
  standby leads
  slurm_takeover error: invalid backup controller index (2): the last is 1
  slurm_takeover error: 'login' is no SlurmctldHost
  [1]

The job has run on. Its environment is purged from both controllers' files.

  $ holders() { grep -al TOKEN=a-secret "$SCRATCH"/{ctl,standby}/state/weft.db* | xargs -r dirname | sort -u | wc -l; }; holders
  2
  $ touch go; wait_state $job COMPLETED; wait_output holders 0

The lead goes back by index or by name.

  $ settled; on ctl scontrol takeover 0; settled; scontrol --json ping | python3 -c 'import json, sys; print(*((each["hostname"], each["pinged"], each["leads"]) for each in json.load(sys.stdin)["pings"]))'
  ctl leads
  ('ctl', 'UP', True) ('standby', 'UP', False)

The logs name the node.

  $ murder n1; wait_for 'logged ctl "the agent for n1 is gone"'; grep -m1 -o '\] n1: attached' "$SCRATCH/n1/log"
  ] n1: attached

With no controller, each host still names the right ones.

  $ murder standby ctl; for host in ctl standby login; do on $host scontrol ping 2> /dev/null || echo failed; done | sort | uniq -c
        3 Slurmctld(backup) at standby is DOWN
        3 Slurmctld(primary) at ctl is DOWN
        3 failed
