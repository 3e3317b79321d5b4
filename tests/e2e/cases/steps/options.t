fixture: tiny

  $ cat >> "$SLURM_CONF" <<'END'
  > NodeName=h1 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=4000 Features=threads
  > PartitionName=mixed Nodes=h1,n1
  > END
  $ scontrol reconfigure > /dev/null; count() { srun -Q "$@" echo | wc -l; }

Where nothing counts the tasks, -c starts as many as fit, and -B one for each thread. A core's spare thread is no task.

  $ count -N1 -c2 --exclusive; count -p mixed -w h1 -B 2:1-2:2; count -p mixed -w h1 -c1
  2
  4
  1
  $ j=$(sleeper -p mixed -N2 --exclusive); wait_state $j RUNNING; count --jobid=$j -c2; count --jobid=$j
  6
  2

A step's constraint chooses among the job's nodes.

  $ for features in threads none 'threads*1'; do srun --jobid=$j -C $features printenv SLURMD_NODENAME; done
  h1
  *none of the job's nodes that the step may use has the features 'none' (glob)
  *a step's --constraint cannot have brackets or counts (glob)
  [1]

--ntasks-per-core bounds a step's tasks, and makes it hold whole cores.

  $ srun --jobid=$j -w h1 --exact -n2 --ntasks-per-core=1 printenv SLURM_CPUS_ON_NODE | uniq; srun --jobid=$j -w h1 -n5 --ntasks-per-core=1 true
  4
  *More processors requested than permitted* (glob)
  [1]

Options for jobs have no effect on a step, and say so. --relative is only for steps.

  $ script -qec "srun --jobid=$j -n1 --mincpus=2 -A lab true" /dev/null; scancel $j
  srun: warning: --mincpus, --account have no effect on a step of an existing job
  $ srun -r1 true
  srun: error: --relative option invalid for job allocation request* (glob)
  [255]
  $ salloc -Q -p mixed -w h1 --threads-per-core=1 srun --threads-per-core=2 true
  *Cannot request more threads per core than the job allocation* (glob)
  [1]

With --unbuffered, a program that never flushes is heard at once, and its bytes arrive unchanged.

  $ env -u PYTHONUNBUFFERED srun -Q -u python3 -c 'import os; print("early"); os.system("await go")' > out &
  $ wait_for 'grep early out'; touch go; wait
  $ head -c 300000 /dev/urandom > noise; srun -Q -u cat noise | cmp - noise

A program that is not on PATH is looked for in the working directory.

  $ printf '#!/bin/sh\necho found\n' > local-program; chmod +x local-program; srun -Q local-program
  found

The part of an option that is not honoured draws a warning, and the manual names it.

  $ sbatch -v -H --get-user-env=10S --wrap true 2>&1 | cut -d: -f3
   --get-user-env
  Submitted batch job * (glob)
  $ srun --x-describe=markdown | grep -F '`--accel-bind`'
  | `--accel-bind` | Partly honoured: n, for network cards, has no effect, with a warning |

sbatch refuses a wrong distribution at once.

  $ sbatch -m random --wrap true
  sbatch: error: Invalid --distribution specification: 'random' is not block, cyclic, arbitrary or plane=SIZE
  [1]
