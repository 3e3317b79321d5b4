fixture: tiny

  $ hook() { printf '#!/bin/sh\ncd %s\n%s\n' "$PWD" "$2" > $1; chmod +x $1; }
  $ hook prolog 'echo "prolog $SLURM_JOB_ID $SLURM_JOB_USER $SLURMD_NODENAME $(id -u) ${SECRET-unset}" >> log; [ ! -e block ] || '"$SCRATCH"'/bin/await open; [ ! -e bad-$SLURMD_NODENAME ] || { echo no scratch >&2; exit 3; }'
  $ hook epilog 'echo "epilog $SLURM_JOB_ID $SLURMD_NODENAME $SLURM_JOB_EXIT_CODE2" >> log; [ ! -e hang ] || exec sleep 600'
  $ hook task 'echo "export FROM_PROLOG=$(id -un)"; echo "unset SECRET"; echo "print hello $SLURM_PROCID"; [ -z "$FAIL" ]'
  $ hook health '[ ! -e sick-$SLURMD_NODENAME ] || { echo disk is gone; exit 1; }'
  $ printf '%s\n' Prolog=$PWD/prolog Epilog=$PWD/epilog EpilogTimeout=2 TaskProlog=$PWD/task HealthCheckProgram=$PWD/health HealthCheckInterval=1 >> "$SLURM_CONF"

A local cluster runs hooks only when told to.

  $ scontrol reconfigure > /dev/null; srun -Q true; ls log 2>/dev/null; weft down; weft up --hooks > /dev/null

The Prolog runs on each node before the job, as root and without the user's variables, and the Epilog after it.

  $ SECRET=1 as_user wefta sbatch -Q -W -N2 -o out --wrap 'wc -l < log; echo $FROM_PROLOG ${SECRET-unset}; srun -N1 -n1 true; exit 7'; cat out; sort log
  hello 0
  2
  wefta unset
  hello 0
  epilog 70002 n1 7:0
  epilog 70002 n2 7:0
  prolog 70002 wefta n1 0 unset
  prolog 70002 wefta n2 0 unset

A job waits for its Prolog, which runs once although both daemons are killed meanwhile.

  $ rm log; touch block; j=$(sbatch --parsable --wrap 'echo job >> log'); await log; squeue -h -j $j -o '%T %r'
  RUNNING Prolog
  $ kill -9 $(cat "$WEFT_DIR"/pids/*); weft up --hooks > /dev/null; touch open; wait_gone; cut -d' ' -f1 log | xargs; rm block
  prolog job epilog

If it fails, the node is drained with the cause, and the job goes back to the queue, held.

  $ touch bad-n1; j=$(sbatch --parsable --wrap 'touch ran'); wait_reason $j JobHeldUser; sinfo -h -R -o '%N %E'; ls ran 2>/dev/null
  n1 Prolog error for job *: */prolog exited with 3: no scratch (glob)
  [2]
  $ scontrol show job $j | grep Warning; scontrol release $j; wait_gone; sacct -nPX -j $j -o State,NodeList
     Warning=requeued after a Prolog error on n1: */prolog exited with 3: no scratch (glob)
  COMPLETED|n2
  $ scontrol update NodeName=n1 State=RESUME; srun -Q -w n1 true 2> /dev/null || { wait_gone; sacct -nPX -o State | tail -1; }; rm bad-n1; scontrol update NodeName=n1 State=RESUME
  FAILED

An Epilog that hangs is killed, and drains its node. The job has still completed.

  $ touch hang; j=$(sbatch --parsable -W -w n2 --wrap true); sacct -nPX -j $j -o State; sinfo -h -R -o '%N %E'; rm hang
  COMPLETED
  n2 Epilog error for job *: */epilog timed out after 2 s (glob)

A TaskProlog runs as the user, so its failure is only the task's.

  $ FAIL=1 srun -Q -w n3 true 2>&1 | head -1; sinfo -h -R -o %N
  weft: error: n3: TaskProlog failed: */task exited with 1 (glob)
  n2

A node that fails its health check is drained until it passes. One that was drained for another reason stays so.

  $ touch sick-n2 sick-n3; wait_output "sinfo -h -R -n n3,n4 -o %E" "Health check failed: $PWD/health exited with 1: disk is gone"
  $ rm sick-*; wait_output "sinfo -h -R -o %N" n2
