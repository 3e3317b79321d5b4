fixture: site-rosa

A broken file is refused whole, with every error, and clients go on working.

  $ j=$(sleeper -p fat); cp "$SLURM_CONF" good; lines=$(wc -l < good); one=$((lines + 2)); two=$((lines + 3))
  $ printf 'PartitionName=a Nodes=icsnode01\nPartitionName=b Nodes=icsnode71\nPartitionName=c Nodes=icsnode01 MaxTme=5\n' >> "$SLURM_CONF"
  $ scontrol reconfigure 2>&1 | mask SLURM_CONF | mask one two
  slurm_reconfigure error: The configuration is unchanged, since the file has errors:
  <SLURM_CONF>:<one>: error: *icsnode71* (glob)
  <SLURM_CONF>:<two>: error: *did you mean MaxTime? (glob)
  $ sinfo -h -o %R | xargs
  slim gpu fat bigMem multi_gpu debug-slim debug-gpu

A controller that restarts on it says so, and runs on the last good one.

  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up 2>&1 | head -2; squeue -h -o '%P %T'
  weft: warning: The controller runs on the last good configuration. *since the file has errors: (glob)
  */slurm.conf:*: error: *icsnode71* (glob)
  fat RUNNING

One that would strand a job is refused too, by a restart as well.

  $ sed s/=fat/=fta/ good > "$SLURM_CONF"; scontrol reconfigure
  *removing partition fat would strand 1 job (1) (glob)
  [1]
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up 2>&1 | head -1; squeue -h -o '%P %T'
  *last good configuration*removing partition fat would strand 1 job (1) (glob)
  fat RUNNING

A fault in one file keeps out the changes in the others.

  $ { cat good; echo 'PartitionName=new Nodes=icsnode01'; } > "$SLURM_CONF"; cp "$WEFT_DIR/etc/accounts.conf" accounts.conf
  $ echo 'Account=lab Parent=user' >> "$WEFT_DIR/etc/accounts.conf"; scontrol reconfigure; sinfo -h -p new; cp accounts.conf "$WEFT_DIR/etc"
  slurm_reconfigure error: The configuration is unchanged, since the file has errors:
  */accounts.conf:6: error: account lab: the account *user* doesn't exist; did you mean users? (glob)

`weft check --diff` shows beforehand what files would change, what that undoes, and the jobs affected.

  $ scontrol update PartitionName=slim MaxTime=5; waiting=$(sleeper -p fat -N4 --exclusive -t 600); echo 'Account=users MaxJobs=9' >> accounts.conf
  $ { sed 's/=fat .*/& MaxTime=60/' good; echo 'NodeName=icsnode[50-51] RealMemory=9000'; echo 'PartitionName=new Nodes=icsnode[50-51]'; } > slurm.conf
  $ cp "$WEFT_DIR/etc/gres.conf" .; weft check --diff slurm.conf | tee preview
  slurm.conf loads: 43 nodes, * (glob)
  added nodes icsnode[50-51]: CPUs=20 RealMemory=9000 S:C:T=2:10:1
  changed account users: MaxJobs (unset) -> 9
  changed partition fat: MaxTime 48:00:00 -> 60
  added partition new: MaxTime=4:00:00 Nodes=icsnode[50-51]
  changed partition slim: MaxTime 5 -> 48:00:00
  warning: the file replaces what was set by: scontrol update PartitionName=slim MaxTime=5
  1 job (1) will run on, although longer than the new MaxTime of fat
  1 job (2) will wait (PartitionTimeLimit). *the job asks for 10:00:00, but partition fat allows at most 01:00:00 (glob)
  $ sinfo -h -p new; as_user wefta weft check --diff slurm.conf 2>&1 | tail -1
  *Access/permission denied* (glob)

Applying them says the same. The new nodes join, and the running job is untouched.

  $ cp slurm.conf accounts.conf "$WEFT_DIR/etc"; scontrol reconfigure 2>&1 | diff - <(tail -n +2 preview); scontrol show config | grep -c ConfigError
  0
  [1]
  $ batch -p new --wrap 'echo $SLURMD_NODENAME'; squeue -h -S i -o '%T %r'
  icsnode50
  RUNNING None
  PENDING PartitionTimeLimit

SIGHUP does as scontrol does.

  $ scancel $waiting; cp good "$SLURM_CONF"; kill -HUP $(cat "$WEFT_DIR/pids/weftctld"); wait_output 'sinfo -h -p fat,new -o "%R %l"' 'fat 2-00:00:00'
  $ weft check --diff "$SLURM_CONF" | tail -1
  Nothing would change.
