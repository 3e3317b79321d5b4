fixture: rosa

Forms that are found in real scripts.

  $ show() { printf '#!/bin/sh\n#SBATCH%b\n' "$2" > job.sh; squeue -h -j $(sbatch --parsable -H job.sh | cut -d';' -f1) -o "$1"; }
  $ show '%D %C' ' -N1-1 -c16'; show '%D %C' ' -N1 -n14'; show %C ' --tasks-per-node 3'
  1 16
  1 14
  3
  $ show %l ' --time 1-0'; show %l '\t--time\t1-0:0:0\t'; show %l ' -t 5 -t 6 # twice'
  1-00:00:00
  1-00:00:00
  6:00
  $ show %m ' --mem=800mb'; show %m " --mem='20gb'"; show %P ' -p slim,gpu --cluster=rosa'
  800M
  20G
  slim,gpu
  $ show '%a %q %Z' ' -A lab --qos=long --chdir=/var --hint=nomultithread --open-mode=append --no-requeue --export=ALL'
  lab long /var
  $ for s in B:USR1@120 B:SIGUSR1@300 B:2@300; do show %T " --signal=$s --mail-type=begin,end,fail --out=o --err=e"; done | uniq -c
  *3 PENDING (glob)

A value may be a word of its own, whatever the option.

  $ show '%b %P' ' --gpus-per-node 1 --signal B:USR1@5 --export NONE -p gpu'; show %T ' -G 1 -p gpu'
  gres:gpu:1 gpu
  PENDING

Those that Slurm refuses are refused, with the cause.

  $ for o in --mem=1.5G --cpus=2 --workdir=/ --time= '--nodes = 4' --reservation=r -Mother; do
  >   printf '#!/bin/sh\n#SBATCH %s\n' "$o" > job.sh; sbatch job.sh 2>&1 | head -1
  > done
  sbatch: error: Invalid --mem specification: *1.5G* (job.sh:2) (glob)
  sbatch: option '--cpus' is ambiguous* (glob)
  sbatch: unrecognized option '--workdir'* (glob)
  sbatch: error: Invalid --time specification* (glob)
  sbatch: error: Invalid --nodes specification* (glob)
  *Requested reservation is invalid* (glob)
  sbatch: error: No cluster 'other' known by database: this one is rosa

Two kinds of memory option are named, with where each came from. A variable gives way.

  $ printf '#!/bin/sh\n#SBATCH --mem=8G\n' > job.sh; sbatch --mem-per-cpu=1G job.sh
  *mutually exclusive. --mem is from job.sh:2, and --mem-per-cpu is from the command line (glob)
  [1]
  $ SBATCH_MEM_PER_CPU=1G show %m ' --mem=8G'
  8G
