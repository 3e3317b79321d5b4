fixture: tiny

tests/upgrade runs this transcript with the released programs. It sets `new` to the folder of the new programs, `order`
to the hosts in the order of their upgrade, and `scratch` to whether jobs get scratch space.

  $ @SETTINGS@
  $ . "$REPOSITORY/tests/e2e/hosts.sh"; mkdir -m 777 "$SCRATCH/scratch" tmp; export TMPDIR=$PWD/tmp
  $ lay_out 'ctl n1 n2 n3' DefMemPerNode=100 $([ $scratch = no ] || echo "ScratchDir=$SCRATCH/scratch"); start ctl; enlist n1 n2 n3; wait_output 'sinfo -h -r -o %D' 3

Two jobs start under the released daemons. One is only a script. The other has a step on two nodes, whose tasks each
leave a file in $TMPDIR.

  $ cat > task <<'END'
  > echo "kept on $SLURMD_NODENAME" > "$TMPDIR/$SLURMD_NODENAME"; touch "began-$SLURMD_NODENAME"
  > until [ -e go ]; do sleep 0.2; done
  > cat "$TMPDIR/$SLURMD_NODENAME"
  > END
  $ wide=$(as_user wefta sbatch --parsable -o wide -N2 -w n1,n2 --wrap 'srun sh task && srun echo next step')
  $ plain=$(as_user wefta sbatch --parsable -o plain -w n3 --wrap 'sh task')
  $ await began-n1; await began-n2; await began-n3
  $ [ $(find "$SCRATCH/scratch" -name 'n[1-3]' | wc -l) = $([ $scratch = yes ] && echo 3 || echo 0) ]

After each daemon's upgrade, a new step of the running job finds those files, and a new job runs a step with PMIx. The
agent of n3 is upgraded together with that of n2.

  $ upgrade() { kill ${daemon[$1]}; wait_for "! ps -o stat= -p ${daemon[$1]} | grep -qv Z"; programs=$new start $1; for node in n1 n2 n3; do wait_for "on $node sinfo"; done; wait_output 'sinfo -h -r -N | wc -l' 3; }
  $ new_step() { user_on n1 srun --jobid=$wide --overlap -N2 sh -c 'cat "$TMPDIR/$SLURMD_NODENAME"' < /dev/null | sort | paste -sd,; }
  $ new_job() { batch -N2 -w n1,n2 --wrap 'srun --mpi=pmix sh -c "echo \$SLURMD_NODENAME rank \$PMIX_RANK of \$SLURM_NTASKS in \$SLURM_JOB_NODELIST" | sort | paste -sd,'; }
  $ for host in $order; do upgrade $host; [ $host != n2 ] || upgrade n3; new_step; new_job; done
  kept on n1,kept on n2
  n1 rank 0 of 2 in n[1-2],n2 rank 1 of 2 in n[1-2]
  kept on n1,kept on n2
  n1 rank 0 of 2 in n[1-2],n2 rank 1 of 2 in n[1-2]
  kept on n1,kept on n2
  n1 rank 0 of 2 in n[1-2],n2 rank 1 of 2 in n[1-2]
  $ for host in ctl n1 n2 n3; do dirname "$(readlink /proc/${daemon[$host]}/exe)"; done | uniq | mask new
  <new>

The new client works too. The first two jobs then end well, in their first attempt, and leave nothing behind.

  $ PATH=$new:$PATH new_job
  n1 rank 0 of 2 in n[1-2],n2 rank 1 of 2 in n[1-2]
  $ touch go; wait_state $wide,$plain COMPLETED; sort wide; cat plain; scontrol show job $wide | fields Restarts; scontrol show job $plain | fields Restarts
  kept on n1
  kept on n2
  next step
  next step
  kept on n3
  Restarts=0
  Restarts=0
  $ leftovers() { ls -A "$SCRATCH/scratch"; for node in n1 n2 n3; do ls "$SCRATCH/$node/spool" | grep '^[0-9]'; find /sys/fs/cgroup -type d -path "*/weft-$(stat -c %d-%i "$SCRATCH/$node/spool")/*@*"; done 2> /dev/null; }
  $ wait_output leftovers ''; sinfo -h -o '%t %N'
  idle n[1-3]
