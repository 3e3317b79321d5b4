fixture: tiny

A backup is taken while the cluster runs, and only by root.

  $ job() { sbatch --parsable -J $1 --wrap "echo \$\$ >> $1; await $1-go" "${@:2}"; }
  $ long=$(job long); short=$(job short); next=$(job next -d afterok:$short); wait_for '[ -s long -a -s short ]'
  $ weft backup copy; stat -c %a copy; as_user wefta weft backup theirs; ls theirs
  600
  backup: error: Access/permission denied: only root and the controller's own user may do that
  *No such file or directory (glob)
  [2]
  $ touch short-go next-go; wait_state $next COMPLETED; later=$(job later); wait_for '[ -s later ]'

A file that is not a sound backup changes nothing.

  $ head -c 20000 copy > torn; : > empty; weft restore torn; weft restore empty; squeue -h -o %j | sort | xargs
  *torn is not a valid backup, so nothing was changed: * (glob)
  *empty is not a valid backup, so nothing was changed: the file is empty (glob)
  later long

After a restore, a job that still runs is adopted, nothing runs a second time, and no id is given out again.

  $ weft restore copy
  The controller has loaded the backup. Jobs that were waiting are held, since they may have run after the backup was made.
  $ wait_state $short NODE_FAIL; wait_reason $next JobHeldAdmin; wait_for "! ps -p $(cat later)"; touch long-go; wait_state $long COMPLETED; cat long short next | wc -l
  3
  $ echo $(($(sbatch --parsable --wrap true) - later))
  1

A damaged or missing database is reported, and never replaced by an empty one.

  $ weft down; state=$WEFT_DIR/state; complaint() { weft up 2>&1 | grep -o 'the state is damaged.*' | tail -1; }
  $ cp copy $state/weft.db; complaint; : > $state/weft.db; complaint; echo 'this is no database at all' > $state/weft.db; complaint; cat $state/weft.db; rm $state/weft.db; complaint; ls $state/weft.db
  the state is damaged, and is left as it is: * it is an old copy, or has lost its -wal file. `weft restore` takes in a backup (glob)
  the state is damaged, and is left as it is: *the file is empty. `weft restore` takes in a backup (glob)
  the state is damaged, and is left as it is: *file is not a database. `weft restore` takes in a backup (glob)
  this is no database at all
  the state is damaged, and is left as it is: *weft.db is missing. `weft restore` takes in a backup (glob)
  *No such file or directory (glob)
  [2]
  $ weft restore copy; weft up > /dev/null; batch --wrap 'echo $SLURM_JOB_ID'
  The controller will load the backup when it starts. Jobs that were waiting are held, since they may have run after the backup was made.
  1070004
