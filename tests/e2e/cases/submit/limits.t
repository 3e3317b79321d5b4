fixture: tiny

What is too large is refused at once, with the limit.

  $ sbatch -w 'n[1-99999999999]' --wrap true
  *Invalid node name specified*262144* (glob)
  [1]
  $ sbatch -a 1-99999999999 --wrap true
  *Invalid job array specification*4000000* (glob)
  [1]
  $ script_of() { echo '#!/bin/sh'; echo 'echo ran; exit'; yes '# filler' | head -c $1; }
  $ script_of 5000000 > big.sh; sbatch big.sh
  sbatch: error: Batch script is too large: big.sh: it is longer than the limit of 4194304 bytes
  [1]
  $ (ulimit -s unlimited; for i in $(seq 25); do export V$i="$(printf %100000s)"; done; sbatch --wrap true)
  *the environment has 25* bytes, and the limit is 2097152 (glob)
  [1]
  $ squeue -h

What is just within them runs.

  $ script_of 4100000 > big.sh; (for i in $(seq 15); do export V$i="$(printf %100000s)"; done; batch big.sh)
  ran

A dependency is judged from history, and an id that never existed is refused.

  $ failed=$(sbatch --parsable -W --wrap false); squeue -h -j $(sleeper -d afterok:$failed) -o %r
  DependencyNeverSatisfied
  $ sbatch -d afterok:5 --wrap true
  sbatch: error: Batch job submission failed: Job dependency problem: there has never been a job 5
  [1]
