fixture: tiny

The controller restarts while a node is cut off. The node goes down, and its job waits to be known of.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl n1 n2' SlurmdTimeout=3; start ctl; enlist n1 n2; wait_output 'sinfo -h -r -o %D' 2
  $ job() { scontrol update NodeName=n2 State=DRAIN Reason=second; sbatch --parsable --open-mode=append -o $1 --wrap "$2 hostname; echo \$\$ > $1.pid; await $1-go"; await $1.pid; scontrol update NodeName=n2 State=RESUME; }
  $ j=$(job adopted); wait_for '[ -s adopted ]'; cut_off n1; murder ctl; start ctl
  $ wait_output 'sinfo -h -n n1 -o "%t %E"' 'down\* Not responding'; squeue -h -o '%T %r'
  RUNNING NodeDown, waits for n1 to answer or be set DOWN

When the node is back, it returns to service and the job is adopted. It has run once.

  $ mend n1; wait_output 'squeue -h -o "%T %r"' 'RUNNING None'; touch adopted-go; wait_state $j COMPLETED; cat adopted; sinfo -h -n n1 -o %t
  n1
  idle

A requeue waits for the old copy too, until the agent confirms its end.

  $ j=$(job asked); wait_for '[ -s asked.pid ]'; old=$(cat asked.pid); murder n1; scontrol requeue $j; squeue -h -o '%T %r'
  COMPLETING NodeDown, waits for n1 to answer or be set DOWN
  $ start n1; wait_for "[ \$(cat asked.pid) != $old ]"; ps -o pid= -p $old; scancel $j; wait_gone

The site's program can vouch for it instead. While that fails, the job stays.

  $ printf '%s\n' '#!/bin/sh' "cd $PWD; echo \$1 >> fenced; [ -e can-fence ] && kill -KILL \$(cat victim)" > fence; chmod +x fence
  $ echo "FenceProgram=$PWD/fence" >> "$SLURM_CONF"; scontrol reconfigure > /dev/null
  $ j=$(job fenced-job); wait_for '[ -s fenced-job.pid ]'; cp fenced-job.pid victim; cut_off n1; await fenced; squeue -h -o '%T %r'
  RUNNING NodeDown, waits for n1 to answer or be fenced
  $ touch can-fence; murder ctl; start ctl; wait_output 'cat fenced-job | xargs' 'n1 n2'; scancel $j; mend n1; wait_output 'sinfo -h -n n1 -o %t' idle; wait_gone

Under leases, a job that hears nothing ends itself, even with its agent dead, and only then runs elsewhere.

  $ sed -i 's/^FenceProgram=.*/JobLeaseTimeout=8/' "$SLURM_CONF"; scontrol reconfigure > /dev/null
  $ j=$(job leased 'exec 9> lock; flock -n 9 || echo twice;'); murder n1
  $ wait_for 'grep -x n2 leased'; touch leased-go; wait_state $j COMPLETED; cat leased
  n1
  weft: error: *** JOB * ON n1 CANCELLED AT * DUE TO LOSS OF THE CONTROLLER *** (glob)
  n2
