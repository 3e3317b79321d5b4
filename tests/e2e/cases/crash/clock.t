fixture: tiny

Setting the controller's clock changes no time limit, whether it is running or not.

  $ programs=$(dirname "$(readlink "$WEFT_DIR/bin/weft-admin")"); set_clock() { echo $1 > offset.new; mv offset.new offset; }; set_clock +0
  $ stop() { kill -KILL $controller; wait_for "! ps -o stat= -p $controller | grep -v Z"; }; controller=$(cat "$WEFT_DIR/pids/weftctld"); stop
  $ faked() {
  >   LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_FORCE_MONOTONIC_FIX=0 \
  >     ASAN_OPTIONS=verify_asan_link_order=0 "$programs/weftctld" --state "$WEFT_DIR/state" 2>> log & controller=$!; disown
  > }
  $ faked; j=$(sleeper -t 30); wait_state $j RUNNING; held=$(sbatch --parsable -H --wrap true)
  $ left() { wait_for "(( \$(grep -c 'clock was set' log) == $1 ))"; squeue -h -j $j -o '%T %L' | cut -c1-9; }
  $ set_clock +3d; left 1; set_clock -2d; left 2; stop; set_clock +5h; faked; left 3
  RUNNING [23] (re)
  RUNNING [23] (re)
  RUNNING [23] (re)
  $ set_clock -1h; left 4; scontrol release $held; wait_state $held COMPLETED
  RUNNING [23] (re)
