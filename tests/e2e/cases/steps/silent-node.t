fixture: tiny

A step that was refused because its node had no agent starts when the agent is back, though nothing else has changed in the job.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ j=$(sleeper -w n1); wait_state $j RUNNING; srun --jobid=$j true
  $ end_agent KILL; srun --jobid=$j echo ran > out 2> err &
  $ wait_for 'grep "n1 does not respond" err'

With --immediate, srun gives up only when its time has passed.

  $ began=$SECONDS; srun -Q -I3 --jobid=$j true; ((SECONDS - began >= 3)) && echo waited
  srun: error: Unable to create step for job 70001: Requested nodes are busy: n1 does not respond
  waited
  $ weft up > /dev/null; wait_output 'cat out' ran
