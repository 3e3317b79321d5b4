fixture: tiny

Groups come with the launch, so a node's directory service may be down or hang.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"; . "$REPOSITORY/tests/e2e/directory.sh"
  $ lay_out 'ctl login n1' 'PartitionName=lab Nodes=ALL AllowGroups=lab OverSubscribe=FORCE:8'
  $ directory ctl users 'ann 61001 /sbin/nologin' 'bob 61002 /bin/sh' 'cat 61003 /bin/sh'; directory ctl groups 'lab 62000 ann' 'lab 62000 bob'
  $ directory n1 down 111; directory n1 hang-61001; directory n1 hang-ann; start ctl; enlist login n1; wait_output 'sinfo -h -p lab -r -o %D' 1
  $ export SBATCH_PARTITION=lab SLURM_PARTITION=lab SBATCH_MEM_PER_NODE=50 SLURM_MEM_PER_NODE=50
  $ as 61001 sbatch -Q -W -o out --wrap 'id -G; srun id -G'; cat out
  61001 62000
  61001 62000

A login environment has the node's shell if the node answers, and otherwise the controller's.

  $ shell() { as 61001 sbatch -Q -W -o out --export=NONE --wrap 'echo $USER $SHELL' && tail -1 out; }
  $ shell; directory n1 users 'ann 61001 /bin/bash'; rm "$SCRATCH"/n1/directory/{down,hang-*}
  ann /sbin/nologin
  $ wait_output shell 'ann /bin/bash'

Calls share the controller's look-ups: each answer serves for five seconds.

  $ log=$SCRATCH/ctl/directory/log; : > $log; began=$SECONDS; for _ in $(seq 30); do as 61002 squeue -h; done
  $ (($(grep -cx bob $log) <= (SECONDS - began) / 5 + 2 && $(grep -cx 61002 $log) <= 2 * ((SECONDS - began) / 5 + 2)))

A new member of a group is known at once after a reconfiguration, and a former one soon in any case.

  $ may() { as 61003 sbatch --test-only --wrap true &> /dev/null; }
  $ may || echo refused; directory ctl groups 'lab 62000 '{ann,bob,cat}; scontrol reconfigure > /dev/null; may
  refused
  $ directory ctl groups 'lab 62000 '{ann,bob}; wait_for '! may'

While the look-up of Ann hangs on the controller, her launches wait, and can be cancelled. Bob's jobs run on the same node.

  $ running=$(as 61001 sbatch --parsable -o steps --wrap 'touch started; await go; srun id -G'); await started
  $ directory ctl hang-61001; j=$(as 61001 sbatch --parsable -o late --wrap 'id -G'); cancelled=$(as 61001 sbatch --parsable -o never --wrap true); wait_state $j,$cancelled RUNNING
  $ as 61002 srun -Q id -G; scancel $cancelled; wait_state $cancelled CANCELLED; find . -name late -o -name never
  61002 62000
  $ rm "$SCRATCH/ctl/directory/hang-61001"; wait_state $j COMPLETED; cat late
  61001 62000

While the controller's service is down, known users submit, and running jobs start steps with their groups.

  $ directory ctl down 111; scontrol reconfigure > /dev/null; j=$(as 61001 sbatch --parsable --no-requeue -o late --wrap 'id -G')
  $ touch go; wait_state $running COMPLETED; cat steps
  61001 62000
  $ error_line directory as 61004 sbatch --wrap true
  *the controller's directory service cannot look up uid 61004: Connection refused (glob)
  [1]

A job that cannot be launched goes back to the queue, and runs when the service does.

  $ PATIENCE=90 wait_for "weft why $j | grep requeued"; weft why $j | grep -o 'requeued before.*'
  requeued before its script began: the directory service cannot look up the job's owner ann: Connection refused
  $ rm "$SCRATCH/ctl/directory/down"; PATIENCE=90 wait_state $j COMPLETED; cat late; sinfo -h -R -n n1
  61001 62000

A user from /etc/passwd can work without the service, and is warned that it may know of more groups. Root is served
even if the service hangs.

  $ directory ctl down 111; user_on login sbatch -Q -W -p main -o local --wrap true; cat local
  weft: warning: the directory service did not answer, so the job may lack some of your groups
  $ j=$(as 61002 sbatch --parsable -H --wrap true); directory ctl hang-root; murder ctl; start ctl; wait_for 'scontrol update NodeName=n1 State=DRAIN Reason=directory'

A controller that has started during the outage knows the owners of its jobs.

  $ wait_for 'as 61002 squeue'; as 61002 scancel $j; wait_state $j CANCELLED
