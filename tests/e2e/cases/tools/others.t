fixture: tiny

Nextflow.

  $ printf '#!/bin/sh\n#SBATCH -J nf-a -o log --no-requeue --signal B:USR2@30 -c 2 -t 00:10:00 --mem 512M -p main -A lab --array 0-1\nsleep 600\n' | sbatch
  Submitted batch job 70001
  $ squeue --noheader -o '%i %t' -t all -p main -u root --only-job-state; scancel 70001_0 70001_1; wait_gone
  70001_0 R
  70001_1 R

batchtools takes the fourth word of both streams together.

  $ printf '#!/bin/sh\n#SBATCH -H --array=1-2 --output=/dev/null --time-min=1\n' > job; j=$(sbatch job 2>&1 | cut -d' ' -f4)
  $ squeue --user=root --states=PD --noheader --format=%i -r --clusters=tiny | mask j; squeue --user=root --states=R,S,CG --noheader --format=%i -r; scancel $j
  <j>_1
  <j>_2

Cromwell takes squeue's success to mean that a job is alive.

  $ j=$(sbatch -J cromwell -D "$PWD" -o stdout -e stderr -t 10 -p main -n 2 --mem-per-cpu=100 --wrap 'await go' | grep -oP 'Submitted batch job \K\d+')
  $ squeue -j $j | wc -l; scancel $j
  2

Lightning reads its place from the environment, and requeues the job from a task on USR1.

  $ cat > train <<'END'
  > #!/bin/bash
  > echo ${SLURM_RESTART_COUNT:-0} $SLURM_NTASKS $SLURM_NTASKS_PER_NODE $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NODELIST >> seen
  > trap '[ $SLURM_PROCID = 0 ] && scontrol requeue ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID' USR1
  > until [ "$SLURM_RESTART_COUNT" ]; do sleep 0.1 & wait; done
  > END
  $ chmod +x train; sbatch -Q -W -a 1 -w 'n[3-4]' --ntasks-per-node=1 -t 1 --signal=SIGUSR1@58 --wrap 'srun ./train'; sort seen
  0 2 1 0 0 0 n[3-4]
  0 2 1 1 0 1 n[3-4]
  1 2 1 0 0 0 n[3-4]
  1 2 1 1 0 1 n[3-4]
  $ srun bash -c 'echo $SLURM_JOB_NAME'; srun --version
  bash
  slurm 22.05.8 (Weft *) (glob)
