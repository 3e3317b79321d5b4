fixture: tiny

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ start etcd ctl standby; settled() { wait_for "on ctl scontrol ping | grep 'is up to date'"; }; settled
  $ printf '#!/bin/sh\necho "$1 on $(hostname)" >> %s/told\n' "$PWD" > tell; chmod +x tell
  $ for event in a A b B c C; do on ctl strigger --set -$event --flags=PERM --program="$PWD/tell $event"; done; on ctl strigger --get -N -a | awk '{print $2, $3, $4}'
  slurmctld * primary_slurmctld_failure
  $ told() { wait_for "(( \$(wc -l < told) == $1 ))"; LC_ALL=C sort told; : > told; }; : > told

The leader tells of the standby, and the standby tells of the leader once it has taken over.

  $ murder standby; told 1; start standby; told 1; settled
  B on ctl
  c on ctl
  $ murder ctl; told 2; start ctl; told 1; settled
  C on standby
  a on standby
  A on standby
  $ on ctl scontrol takeover 0; wait_for 'grep "b on ctl" told'
  ctl leads

There is no slurmdbd to fail.

  $ on ctl strigger --set -g --program=/bin/true
  strigger: warning: --primary_slurmdbd_failure: it never fires, since the controller keeps the accounting data itself
