fixture: tiny

Root on a node sees the jobs on that node, even under PrivateData and in a hidden partition, as epilogs need to.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl login n1 n2' PrivateData=jobs,nodes; sed -i 's/Default=YES/& Hidden=YES/' "$SLURM_CONF"; start ctl; enlist login n1 n2
  $ submit() { user_on login sbatch --parsable -o /dev/null "$@" --wrap 'sleep 600'; }
  $ here=$(submit -w n1); there=$(submit -w n2); held=$(submit -H); wait_state $here,$there RUNNING
  $ on n1 squeue -h -o '%i %u' | mask here
  <here> wefta
  $ on n1 squeue --noheader --format=%A --user=$(id -u wefta) --node=localhost | mask here
  <here>
  $ on login squeue -h

It drains and resumes its own node, as a health check does.

  $ on n1 scontrol update NodeName=n1 State=DRAIN Reason='NHC: disk'; on n1 sinfo -ah -n n1 -o '%t %u %E'
  drng root NHC: disk
  $ on n1 scontrol update NodeName=n1 State=RESUME; sinfo -h -R -n n1,n2

It gains nothing else, and other users of the node gain nothing.

  $ refused() { error_line 'permission denied' "$@" > /dev/null || echo refused; }
  $ refused on n1 scontrol update NodeName=n2 State=DRAIN Reason=x
  refused
  $ refused on n1 scontrol update NodeName=n1 State=DOWN Reason=x
  refused
  $ refused user_on n1 scontrol update NodeName=n1 State=DRAIN Reason=x
  refused
  $ refused on n1 scancel $here
  refused
  $ refused on n1 scontrol write batch_script $here -
  refused
  $ refused on n1 sbatch --wrap true
  refused
  $ on n1 sinfo -ah -o %N; sinfo -h -R -n n1,n2; squeue -h -j $here -o %T
  n1
  RUNNING
