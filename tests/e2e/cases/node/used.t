fixture: tiny

seff says how much of its request a job used, and what would have done.

  $ printf '%s\n' '#!/bin/sh' 'python3 -Sc "x = b\"x\" * ($1 << 20)" && echo fitted' > hog
  $ j=$(sbatch --parsable -W -c4 --mem=2G -t 5:00:00 hog 100); seff $j | mask j
  Job ID: <j>
  Cluster: tiny
  User/Group: root/root
  State: COMPLETED (exit code 0)
  Nodes: 1
  Cores per node: 4
  CPU Utilized: 00:00:* (glob)
  CPU Efficiency: *% of 00:0* core-walltime (glob)
  Job Wall-clock time: 00:00:* (glob)
  Memory Utilized: 1[01]\d\.\d\d MB (re)
  Memory Efficiency: [45]\.\d\d% of 2.00 GB (re)
  A request that would have fitted: --cpus-per-task=[12] --mem=1[3-5]0M --time=00:01:00 (re)
  $ sbatch -Q -W -o again $(seff $j | sed -n 's/.*fitted: //p') hog 100; cat again
  fitted
  $ seff $(sleeper -H) | tail -1; seff 1
  Efficiency not available for jobs in the PENDING state.
  seff: error: Job not found.
  [1]

--retry-mem runs a job again with more, and its log says so. Those that wait for it see only how it ends.

  $ j=$(sbatch --parsable -H --mem=40M --retry-mem=2 hog 100); after=$(sbatch --parsable -d afterok:$j --wrap true); scontrol release $j
  $ wait_state $after COMPLETED; grep -vE 'Killed|oom-kill' slurm-$j.out; sacct -nPXD -j $j -o ReqMem,State | xargs
  weft: retry 1 with 80M of memory, since the last attempt ran out with 40M of memory
  weft: retry 2 with 160M of memory, since the last attempt ran out with 80M of memory
  fitted
  40M|OUT_OF_MEMORY 80M|OUT_OF_MEMORY 160M|COMPLETED
  $ j=$(sbatch --parsable -W --mem=40M --retry-mem=2:60M hog 100); grep retry slurm-$j.out; seff $j | tail -1
  weft: retry 1 with 60M of memory, since the last attempt ran out with 40M of memory. No more is allowed
  A request that would have fitted: more memory than 60.00 MB per node; try --retry-mem=2
  $ sbatch --retry-time=0.5 hog; sbatch --retry-mem=2 --no-requeue hog
  sbatch: error: Invalid --retry-time specification: '0.5' is not a factor above 1
  *only a batch job that may be requeued is tried again (glob)
  [1]
