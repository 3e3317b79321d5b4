fixture: tiny

A controller, its standby, a login host and three nodes.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login n1 n2 n3' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ start etcd ctl standby; enlist login n1 n2 n3; SLURM_CONF=$(config_of login); ready() { wait_output 'sinfo -h -r -o %D' 3; }; ready
  $ leader() { scontrol ping | awk '$2 == "leads;" {print $1}'; }; leader; wait_for 'logged standby "standing by for ctl"'
  ctl

An MPI job spans the nodes. It runs on while every daemon is killed, and then starts another step.

  $ eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh" | sed 's/=lo\b/=eth0/g')"; mpicc.openmpi -o allreduce "$REPOSITORY/tests/clients/allreduce.c"
  $ user_on login sbatch -Q -N3 -o mpi --wrap 'srun sh -c "touch began-\$SLURM_PROCID; await go; ./allreduce" && srun ./allreduce'; await began-0; await began-1; await began-2
  $ for host in n1 n2 n3 login standby; do murder $host; start $host; done; ready

The leader is killed during a stream of submissions. Each is acknowledged once, and the standby has them all.

  $ stream() { until [ -e enough ]; do user_on login sbatch --parsable -H -J $1 --wrap true; done > $1; rm enough; }
  $ same() { squeue -h -n $1 -o %i | sort -n | cmp - $1; }; grown() { wait_for "(( \$(wc -l < $1) > $(wc -l < $1) + 20 ))"; }
  $ : > first; stream first & grown first; murder ctl; grown first; touch enough; wait $!; leader; same first
  standby
  $ ready; touch go; wait_output 'sacct -anPX -j 1 -o State' COMPLETED; cut -d' ' -f3- mpi | sort | uniq -c
        2 of 3 on n1: 14
        2 of 3 on n2: 14
        2 of 3 on n3: 14

The old leader comes back as the standby, and can take over in turn. A leader that is cut off, and so deposed,
acknowledges nothing, even to a user on its own host.

  $ start ctl; wait_for 'logged ctl "standing by for standby"'
  $ : > second; stream second & grown second; cut_off standby; WEFT_PATIENCE=1 on standby sbatch -J lost --wrap 'touch lost' 2> /dev/null
  [1]
  $ grown second; touch enough; wait $!; leader; same second; mend standby
  ctl

Nor does one that was only stopped. A large script passes through etcd in parts, and not in the clear.

  $ { echo '#!/bin/sh'; yes '# a secret' | head -300000; echo 'echo whole'; } > large; large=$(user_on login sbatch --parsable -H -o large.out large)
  $ on etcd env ETCDCTL_API=3 etcdctl --endpoints 10.9.0.3:2379 get --prefix weft/far/log | wc -c | awk '{print ($1 > 3000000)}'; grep -rl 'a secret' "$SCRATCH/etcd/data"
  1
  [1]
  $ kill -STOP ${daemon[ctl]}; wait_output leader standby; kill -CONT ${daemon[ctl]}; wait_for '(( $(grep -c "standing by for standby" "$SCRATCH/ctl/log") == 2 ))'
  $ user_on login scontrol release $large; wait_state $large COMPLETED; cat large.out; sacct -anX --name lost; ls lost
  whole
  *No such file or directory (glob)
  [2]

A standby that the log no longer reaches copies the leader's database.

  $ murder ctl; rm "$SCRATCH"/ctl/state/{weft.db*,epoch}; on etcd env ETCDCTL_API=3 etcdctl --endpoints 10.9.0.3:2379 del --prefix weft/far/log/0000000000000000000 > /dev/null
  $ start ctl; wait_for 'logged ctl "copied the state from standby"'; murder standby; wait_output leader ctl; same first; same second

Without etcd nothing is acknowledged, and jobs run on. Service returns with it.

  $ ready; j=$(user_on login sbatch --parsable --wrap 'touch last; await last-go'); await last; murder etcd; WEFT_PATIENCE=1 user_on login sbatch --wrap true 2> /dev/null
  [1]
  $ touch last-go; start etcd; wait_state $j COMPLETED
