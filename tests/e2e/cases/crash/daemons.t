fixture: tiny

  $ murder() { for daemon; do kill -KILL $(cat "$WEFT_DIR/pids/$daemon"); done; }

Running jobs outlive both daemons. One that ends meanwhile keeps its own status.

  $ job() { sbatch --parsable --wrap "echo \$\$ >> started; await $1; exit 3"; }
  $ early=$(job early); late=$(job late); wait_output 'wc -l < started' 2; murder weftctld weftd
  $ touch early; await "$WEFT_DIR/spool/$early.0/result"; weft up > /dev/null; wait_gone $early; sacct -nPX -o State,ExitCode
  FAILED|3:0
  RUNNING|0:0
  $ scancel $late; wait_state $late CANCELLED; wc -l < started
  2

`sbatch --wait` waits through a restart.

  $ sbatch -Q -W --wrap 'touch waiting; await go; exit 5' & await waiting; murder weftctld; weft up > /dev/null; touch go; wait $!
  [5]

A job whose shepherd is killed has its processes ended, and is not run again.

  $ j=$(sbatch --parsable --wrap 'echo $PPID $$ > family; exec sleep 600'); wait_for '[ -s family ]'; read shepherd script < family
  $ kill -KILL $shepherd; wait_state $j NODE_FAIL; ps -o stat= -p $script | grep -v Z
  [1]

The idle shepherd, from which the others are forked, is replaced. It ends with its agent.

  $ idle() { pgrep -P $(cat "$WEFT_DIR/pids/weftd") -f 'weft-shepherd --spawn'; }; j=$(sleeper); wait_state $j RUNNING; wait_for "pgrep -f '^[^ ]*weft-shepherd $WEFT_DIR/spool/$j.0$'"
  $ kill -KILL $(idle); wait_for '! idle'; batch --wrap 'echo runs'; squeue -h -j $j -o %T
  runs
  RUNNING
  $ old=$(idle); murder weftd; wait_for "! ps -o stat= -p $old | grep -v Z"; weft up > /dev/null; scancel $j

The manual's page on guarantees has an example.

  $ wait_gone; eval "$(sed -n 's/^    //p' "$REPOSITORY/docs/reference/guarantees.md")"
  done
