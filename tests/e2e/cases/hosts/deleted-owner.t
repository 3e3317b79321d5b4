fixture: tiny

Ann has three jobs waiting and one running when she is deleted.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"; . "$REPOSITORY/tests/e2e/directory.sh"
  $ lay_out 'ctl login n1' PrivateData=jobs; directory ctl users 'ann 61001 /bin/sh'; start ctl; enlist login n1; wait_output 'sinfo -h -r -o %D' 1
  $ submit() { as 61001 sbatch --parsable -o /dev/null "$@"; }
  $ back=$(submit -H --no-requeue --wrap 'touch ran-back'); reused=$(submit -H --wrap 'touch ran-reused'); waiting=$(submit -H --wrap true)
  $ running=$(submit --wrap 'touch started; await go'); await started; directory ctl users

Her running job starts no more steps. A waiting job is held, since a service that is down may give the same answer.

  $ scontrol release $back; wait_reason $back JobHeldUser; weft why $back | grep -o 'requeued before.*'
  requeued before its script began: the job's owner ann is unknown: uid 61001 has no user
  $ error_line owner as 61001 srun --jobid=$running touch ran-step
  *the job's owner ann is unknown: uid 61001 has no user (glob)
  [1]

It runs if she comes back and releases it.

  $ directory ctl users 'ann 61001 /bin/sh'; as 61001 scontrol release $back; touch go; wait_state $back,$running COMPLETED

Once the uid is somebody else's, her job fails, although the controller knew the uid as hers a moment ago.

  $ as 61001 squeue > /dev/null; directory ctl users 'bob 61001 /bin/sh'; scontrol release $reused; wait_state $reused FAILED; squeue -h -t all -j $reused -o %r
  JobLaunchFailure, the job's owner ann is gone: uid 61001 now belongs to bob
  $ echo ran-*; sinfo -h -n n1 -o %t
  ran-back
  idle

The new user cannot see, read, change or cancel her jobs, and can run his own.

  $ as 61001 squeue -h -t all; as 61001 sacct -nX; as 61001 scancel --me
  $ for words in "scontrol write batch_script $waiting -" "scontrol release $waiting" "scontrol update JobId=$waiting Name=mine" "scancel $waiting"; do as 61001 $words &> /dev/null && echo "allowed: $words"; done; squeue -h -o '%u %j %r'
  ann wrap JobHeldUser
  $ as 61001 srun -Q printenv SLURM_JOB_USER
  bob

A user who never had an entry runs jobs and steps, also where nsswitch.conf lists a service that is not set up.

  $ as 61002 srun -Q id -u; directory ctl down 2; directory n1 down 2
  61002
  $ as 61003 sbatch -Q -W -o nameless --wrap 'srun id -G'; cat nameless
  61003
