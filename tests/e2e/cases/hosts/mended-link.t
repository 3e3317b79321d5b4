fixture: tiny

A job is cancelled while one of its nodes is cut off, and both ends give the connection up. Once the link is mended,
the agent attaches again by itself and the job ends.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl n1 n2'; start ctl; enlist n1 n2; wait_output 'sinfo -h -r -o %D' 2
  $ j=$(sbatch --parsable -N2 --wrap 'srun sh -c "echo \$\$ > \$SLURMD_NODENAME.pid; exec sleep 600"'); wait_for '[ -s n1.pid -a -s n2.pid ]'
  $ cut_off n2; scancel $j; wait_for 'logged n2 "failed to connect\|does not answer"'; wait_output 'sinfo -h -r -o %D' 1
  $ squeue -h -o %T; ps -o comm= -p $(cat n2.pid)
  COMPLETING
  sleep
  $ mend n2; wait_state $j CANCELLED; ps -o comm= -p $(cat n2.pid); sinfo -h -o '%t %N' -n n[1-2]
  idle n[1-2]
