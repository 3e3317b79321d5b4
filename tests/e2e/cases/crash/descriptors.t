fixture: tiny

A user who opens connections without end does not use up the controller's descriptors, and the log says so.

  $ pid=$(cat "$WEFT_DIR/pids/weftctld"); prlimit --pid $pid --nofile=256:
  $ cat > hoard <<'END'
  > import os, socket, sys, time
  > held = [socket.socket(socket.AF_UNIX) for _ in range(400)]
  > os.chdir(os.path.dirname(os.environ["SLURM_CONF"]))
  > for each in held: each.connect("weft.sock")
  > print("connected", flush=True)
  > time.sleep(200)
  > END
  $ hoard() { setpriv --reuid $1 --regid $1 --clear-groups /usr/bin/python3 hoard > hoarded-$1 & wait_for "grep connected hoarded-$1"; }
  $ hoard 60001; as_user weftb sbatch -Q -H --wrap true
  $ grep -o -m1 'descriptors are running out, and user 60001 has .*' "$WEFT_DIR/log/weftctld.log"
  descriptors are running out, and user 60001 has \d+ connections and gets no more; the limit of open files is 256 .* (re)

When several do, an administrator still gets in.

  $ hoard 60002; hoard 60003; hoard 60004; ! WEFT_PATIENCE=0 as_user weftb squeue &> /dev/null
  $ scancel -u weftb; sacct -a -nP -o State | cut -d' ' -f1
  CANCELLED

Even when every descriptor is taken, here by root itself.

  $ last=$(ls /proc/$pid/fd | sort -n | tail -1); prlimit --pid $pid --nofile=$((last - 8)):
  $ sinfo -h -o %a | sort -u
  up

The others are served again once the connections are closed.

  $ kill $(jobs -p); wait 2> /dev/null; wait_for 'as_user weftb squeue'
