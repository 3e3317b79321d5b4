fixture: tiny

The default folder here is $WEFT_DIR/state. The command refuses it when the controller uses another, and names the cause.

  $ sleeper -H -J kept > /dev/null; weft backup copy; sleeper -H -J later > /dev/null; cluster=$WEFT_DIR
  $ WEFT_DIR=$PWD/other weft restore copy 2>&1 | mask cluster PWD; ls
  weft: error: nothing was changed, since <PWD>/other/state does not seem to be the controller's folder: the controller for <cluster>/etc/slurm.conf runs as `*weftctld --config <cluster>/etc/slurm.conf --state <cluster>/state --no-hooks`. Name the folder with --state (glob)
  copy
  $ WEFT_DIR=$PWD/other weft init --config "$SLURM_CONF"
  weft: error: nothing was changed, * Name the folder with --state (glob)
  [1]

A running controller is noticed even if no variable points to it, as after sudo.

  $ env -u SLURM_CONF WEFT_DIR=$PWD/other weft restore copy
  weft: error: nothing was changed, *: no controller has used it, and one runs as * (glob)
  [1]

`weft down` does not end the default cluster, or none, for a user whose commands go to another.

  $ mkdir own; chown wefta own; as_user wefta env -u WEFT_DIR XDG_STATE_HOME=$PWD/own weft down 2>&1 | mask cluster PWD
  weft: error: nothing was stopped, since SLURM_CONF belongs to the cluster in <cluster> and the default is <PWD>/own/weft. Name one with --dir

An empty name is not taken for the working directory.

  $ weft restore --state '' copy; weft down --dir=; weft up --dir ''; ls | xargs
  weft: error: Invalid --state specification: it names no folder
  weft: error: Invalid --dir specification: it names no folder
  weft: error: Invalid --dir specification: it names no folder
  copy own

A stopped controller is noticed too. With --state the backup goes where it should.

  $ squeue -h -o %j | sort | xargs; weft down; WEFT_DIR=$PWD/other weft restore copy 2>&1 | mask cluster PWD
  kept later
  weft: error: nothing was changed, since <PWD>/other/state does not seem to be the controller's folder: the controller for <cluster>/etc/slurm.conf uses <cluster>/state. Name the folder with --state
  $ WEFT_DIR=$PWD/other weft restore --state $cluster/state copy > /dev/null; weft up > /dev/null; squeue -h -o %j
  kept

The same holds for a controller that was started by hand, both while it runs and afterwards.

  $ mkdir site; cp "$SLURM_CONF" site; by_hand() { SLURM_CONF=$PWD/site/slurm.conf WEFT_DIR=$PWD/other "$@"; }
  $ "$(dirname "$(readlink $cluster/bin/weft-admin)")/weftctld" --config site/slurm.conf --state elsewhere 2> log & controller=$!; wait_for 'by_hand sinfo'
  $ by_hand weft restore copy; kill $controller; wait $controller; by_hand weft restore copy; [[ ! -e other ]]
  weft: error: nothing was changed, * runs as `* --state elsewhere`. Name the folder with --state (glob)
  weft: error: nothing was changed, *: no controller has used it, although one has served */site/slurm.conf. Name the folder with --state (glob)
