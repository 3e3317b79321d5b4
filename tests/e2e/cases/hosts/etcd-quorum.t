fixture: tiny

The controller knows one member of an etcd that has three.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl etcd' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2371
  $ for n in 1 2 3; do
  >   setsid nsenter --target ${holder[etcd]} --net etcd --name m$n --data-dir "$SCRATCH/etcd/$n" --{listen,advertise}-client-urls=http://10.9.0.3:237$n \
  >     --{listen,initial-advertise}-peer-urls=http://10.9.0.3:238$n --initial-cluster "$(echo m{1=http://10.9.0.3:2381,2=http://10.9.0.3:2382,3=http://10.9.0.3:2383} | tr ' ' ,)" &> "$SCRATCH/etcd/$n.log" &
  >   daemon[member$n]=$!; disown
  > done
  $ start ctl; wait_for sinfo

Cancelling jobs that do not exist changes nothing, but the answer says that this controller knows of none. It gives that
answer only while a quorum of etcd confirms that it leads.

  $ cancel() { WEFT_PATIENCE=1 scancel --name nobody 2> /dev/null && echo answered || echo refused; }; cancel
  answered
  $ kill -STOP ${daemon[member2]}; wait_output cancel answered; kill -STOP ${daemon[member3]}; cancel
  refused
  $ kill -CONT ${daemon[member2]} ${daemon[member3]}; wait_output cancel answered

An idle leader notices that its key is gone, although etcd still renews its lease.

  $ restarts() { grep -c 'it no longer leads: etcd does not have it as the leader' "$SCRATCH/ctl/log" || true; }; before=$(restarts)
  $ on etcd env ETCDCTL_API=3 etcdctl --endpoints 10.9.0.3:2371 del weft/far/leader; wait_for "((\$(restarts) > $before))"; wait_output cancel answered
  1
