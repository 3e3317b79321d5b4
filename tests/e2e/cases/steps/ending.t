fixture: tiny

  $ alive() { for pid in $(cat "$@"); do kill -0 $pid 2>/dev/null && echo $pid; done; true; }

If srun dies, its tasks end, and so does a job of its own. One that is still waiting leaves the queue.

  $ { srun -n2 sh -c 'echo $$ >> pids; exec sleep 600' & } 2>/dev/null; wait_output 'wc -l < pids' 2; disown; kill -KILL $!; wait_gone; alive pids
  $ srun -H true 2>queued & wait_for 'grep queued queued'; disown; kill -KILL $!; wait_gone

A script's end takes its steps with it.

  $ sbatch -Q -W --wrap 'srun sh -c "echo \$\$ > pid; exec sleep 600" & await pid'; alive pid

--kill-on-bad-exit and --wait end the other tasks.

  $ srun -n2 -K sh -c '[ $SLURM_PROCID = 0 ] && exit 3; exec sleep 600'
  srun: error: n1: task 0: Exited with exit code 3
  srun: a task has failed; ending StepId=* (glob)
  [137]
  $ srun -n2 -W1 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 600'
  srun: error: First task exited 1s ago; ending StepId=* (glob)
  [137]

Signals are passed on. One Ctrl-C shows the status, and a second reaches the tasks.

  $ printf '#!/bin/bash\nfor s in USR1 INT; do trap "echo $s >> log" $s; done; touch ready; until grep -qs INT log; do sleep 0.1 & wait; done\n' > task; chmod +x task
  $ srun ./task 2>messages & await ready; kill -USR1 $!; await log; kill -INT $!; wait_for 'grep interrupt messages'; cat log
  USR1
  $ wait_for "kill -INT $!; grep sending messages"; wait; cat log
  USR1
  INT

A warning signal with no step to take it leaves a hint.

  $ j=$(sbatch --parsable -o out -t1 --signal=USR1@60 --wrap 'sleep 600'); wait_for 'grep B: out'; cat out
  weft: warning: signal 10 is for the job's steps, and none is running. *--signal=B:* (glob)
