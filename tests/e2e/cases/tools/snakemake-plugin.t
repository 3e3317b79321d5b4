fixture: manneback

The command lines of Snakemake's Slurm executor plugin.

  $ admin add account science; admin add user wefta account=science; as_user wefta sshare -U --format Account%256 --noheader | xargs
  science
  $ enrol science root; scontrol -Q create reservation ReservationName=workflow StartTime=now Duration=60 Accounts=science PartitionName=gpu
  $ printf '#!/bin/sh\nsrun -n1 --cpu-bind=q --cpus-per-task=2 printenv SLURM_GPUS SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_MIN | xargs\n' |
  >   sbatch -W --parsable -J uuid -o log --export=ALL --comment rule_a -A science -p gpu -t 5 -C Tesla --qos normal --gpus=1 --ntasks-per-gpu=1 \
  >     --cpus-per-gpu=2 --mem-per-cpu=100 --array=4-4 --exclude=mb-gpu02 --requeue --reservation workflow --clusters manneback /dev/stdin; cat log
  70001;manneback
  1 4 4
  $ sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime 2026-01-01T10:00 --endtime now --name uuid
  70002|COMPLETED
  $ squeue --format='%i|%T' --states=all --noheader --name uuid; sacct -j 70002 -n -X -o nodelist%-256; sacct -j 70002.0 -nP --format=JobID,Reason
  70001_4|COMPLETED
  mb-gpu01
  70001_4.0|
  $ sacct -nP --name=uuid --format=JobID,JobName,Comment,Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem
  70001_4|uuid|rule_a|00:00:0?|00:00.???|1|2||200M (glob)
  70001_4.batch|batch||00:00:0?|00:00.???|1|2|*K| (glob)
  70001_4.0|printenv||00:00:0?|*|1|2|*K| (glob)
  $ scontrol show config | grep -E '^(MinJobAge|MaxArraySize) '; scontrol show partition | grep -c Default=YES
  MaxArraySize            = 1001
  MinJobAge               = 300 sec
  1
  $ j=$(sleeper); scancel $j --clusters=all; wait_state $j CANCELLED
