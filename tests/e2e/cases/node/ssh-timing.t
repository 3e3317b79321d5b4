fixture: site-rosa

  $ . "$REPOSITORY/tests/e2e/node.sh"; . "$REPOSITORY/tests/e2e/sshd.sh"
  $ weft down; weft up --hooks > /dev/null; start_sshd
  $ submit() { job=$(sleeper_as wefta -p multi_gpu -w 'icsnode[41-42]' -N2); wait_state $job RUNNING; wait_for "[ -e $WEFT_DIR/spool/$job.0.extern ]"; }
  $ try() { pam_options nodename=$1; ssh_as wefta echo "in on $1"; }

A suspension or resumption that the agent has missed reaches the sessions when it is back.

  $ frozen() { cgroup_roots | while read root; do cat $root/$job.0@icsnode42/extern/{cgroup.events,freezer.state}; done 2>/dev/null | grep -cE 'frozen 1|FROZEN'; }
  $ missed() { end_agent KILL; scontrol $1 $job; weft up --hooks > /dev/null; }
  $ submit; missed suspend; wait_output frozen 1; try icsnode42
  Access denied by pam_weft: your jobs on this node are suspended
  $ missed resume; wait_output frozen 0; try icsnode42; scancel $job; wait_gone
  in on icsnode42

A node takes no session until the Prolog has ended there, even if the agent is restarted meanwhile.

  $ printf '%s\n' '#!/bin/sh' "$SCRATCH/bin/await $PWD/\$SLURMD_NODENAME" "[ ! -s $PWD/\$SLURMD_NODENAME ]" > prolog; chmod +x prolog
  $ configure "\$a Prolog=$PWD/prolog"; submit; try icsnode41
  Access denied by pam_weft: the Prolog has not yet prepared this node for your job
  $ end_agent KILL; weft up --hooks > /dev/null; touch icsnode41; wait_output 'try icsnode41' 'in on icsnode41'; try icsnode42
  Access denied by pam_weft: the Prolog has not yet prepared this node for your job
  $ touch icsnode42; wait_output 'try icsnode42' 'in on icsnode42'; scancel $job; wait_gone

Nor does it if the Prolog has failed, while the job waits for its other node.

  $ rm icsnode4[12]; submit; echo fail > verdict; mv verdict icsnode41; wait_for 'sinfo -h -R | grep Prolog'; try icsnode41
  Access denied by pam_weft: the Prolog has not yet prepared this node for your job
  $ touch icsnode42; scancel $job; wait_gone; wait_output leftovers ''
