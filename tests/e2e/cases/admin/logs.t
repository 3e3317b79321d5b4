fixture: tiny

The controller logs each change of a node's state, with its cause.

  $ weft down; weft up --hooks > /dev/null
  $ log=$WEFT_DIR/log/weftctld.log; about() { sed -n "s/^[^]]*] [^]]*] [^]]*] node $1: //p" $log; }
  $ scontrol update NodeName=n[1-2] State=DRAIN Reason=$'bad\e[2J disk'; scontrol update NodeName=n1 State=RESUME; wait_for 'about n1 | grep back'; about n1
  drained by root: bad\x1b[2J disk
  back in service, resumed by root; it was drained by root: bad\x1b[2J disk
  $ scontrol update NodeName=n3 State=DOWN Reason=cable ResumeAfter=1; wait_for 'about n3 | grep back'; about n3
  set down by root: cable
  back in service, as ResumeAfter has passed; it was set down by root: cable

Power saving and reboots are logged too.

  $ printf '%s\n' SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600 SuspendTimeout=1 RebootProgram=/bin/true >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ scontrol update NodeName=n4 State=POWER_DOWN; wait_for 'about n4 | grep -x "powered down"'; j=$(sleeper -w n4); wait_for 'about n4 | grep "powering up"'; about n4 | head -3; scancel $j
  powering down, as requested
  powered down
  powering up for job 70001
  $ j=$(sleeper -w n1); wait_state $j RUNNING; scontrol reboot reason=kernel n1; scontrol cancel_reboot n1; wait_for 'about n1 | grep cancelled'; about n1 | tail -2
  reboot requested by root: kernel
  reboot cancelled

`scontrol setdebug` changes how much is logged. Only administrators may use it.

  $ grep -c "job $j is" $log; scontrol setdebug debug; scancel $j; wait_for "grep 'job $j is CANCELLED' $log"
  0
  $ scontrol setdebug 2; scontrol update NodeName=n2 State=RESUME; scontrol setdebug info; about n2 | grep -c back; grep -o 'Level=.*' $log
  0
  Level=debug
  Level=error
  Level=info
  $ scontrol setdebug loud; scontrol setdebug; scontrol setdebug debug nodes=n1; as_user wefta scontrol setdebug debug
  invalid debug level: loud; use quiet, fatal, error, warning, info, verbose, debug, or 0 to 9
  too few arguments for keyword:setdebug
  setdebug takes only a level, and not 'nodes=n1': an agent's level is set with weftd --log-level
  slurm_set_debug_level error: Access/permission denied: * (glob)
  [1]

Without a standby, there is nobody to take over.

  $ scontrol takeover
  slurm_takeover error: there is no standby: that takes a second SlurmctldHost, and EtcdServers
  [1]
