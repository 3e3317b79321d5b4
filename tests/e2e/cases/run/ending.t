fixture: tiny

No process outlives its job, not even one that has left its session.

  $ alive() { for pid in $(cat "$@"); do kill -0 $pid 2>/dev/null && echo $pid; done; true; }
  $ sbatch -Q -W --wrap 'setsid sh -c "sleep 600 & echo \$! > pid"'; alive pid

A cancelled job gets SIGTERM and has KillWait to save its work, even where its script dies at once. Then it is killed.

  $ cat > job.sh <<'END'
  > #!/bin/sh
  > sh -c 'trap "touch saved" TERM; echo $$ > stubborn; while :; do sleep 0.1; done' &
  > wait
  > END
  $ j=$(sbatch --parsable job.sh); wait_for '[ -s stubborn ]'; scancel $j; await saved; wait_gone; alive stubborn
  $ sacct -nP -j $j -o State,ExitCode
  CANCELLED by 0|0:0
  CANCELLED|0:15

A suspended job can be cancelled.

  $ j=$(sbatch --parsable --wrap 'touch started; sleep 600'); await started; scontrol suspend $j; scancel $j; wait_state $j CANCELLED

A signal goes to the shell alone, or to every process. Without steps, the log says that nobody got it.

  $ cat > job.sh <<'END'
  > #!/bin/bash
  > trap "echo $1 USR1 >> log" USR1; trap "echo $1 USR2 >> log" USR2
  > [ $1 = shell ] && ./job.sh child &
  > touch $1.ready; while :; do sleep 0.1; done
  > END
  $ chmod +x job.sh; j=$(sbatch --parsable -o out job.sh shell); await shell.ready; await child.ready
  $ scancel -s USR1 $j; wait_for 'grep "none is running" out'; scancel -b -s USR1 $j; await log
  $ scancel -f -s USR2 $j; wait_output 'grep -c USR2 log' 2; sort log
  child USR2
  shell USR1
  shell USR2
