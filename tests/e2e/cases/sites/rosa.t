fixture: site-rosa

The options on Rosa's page. A bare time is minutes, and a bare size megabytes.

  $ j=$(sbatch --parsable -c 2 -n 4 -N 2 -p slim -J page -w icsnode20 -x 'icsnode[17-18]' --ntasks-per-node=2 --time=90 \
  >   --mem=12020 --mincpus=4 -o 'out-%j-%N' -e 'err-%j-%N' --wrap 'echo $SLURM_JOB_ID; echo e >&2; await go')
  $ scontrol -d show job $j | fields JobName NodeList TimeLimit MinMemoryNode MinCPUsNode CPU_IDs Mem
  JobName=page NodeList=icsnode[19-20] TimeLimit=01:30:00 MinMemoryNode=12020M MinCPUsNode=4 CPU_IDs=0-3 Mem=12020
  $ touch go; wait_gone; cat out-$j-icsnode19 err-$j-icsnode19 | sed "s/^$j$/id/"
  id
  e
  $ j=$(sbatch --parsable -W -a 1-2 -p gpu --gres=gpu:1 --tasks-per-node=1 --exclusive --mem-per-cpu=100 --wrap true)
  $ sacct -nPX -j $j -o AllocCPUS,State
  20|COMPLETED
  20|COMPLETED

Listing and cancelling.

  $ a=$(sleeper_as wefta); b=$(sleeper_as wefta); c=$(sleeper_as weftb); d=$(sleeper_as weftb)
  $ squeue -h -u wefta -o %u; as_user weftb squeue -h --me -o %u
  wefta
  wefta
  weftb
  weftb
  $ as_user weftb scancel $c; as_user wefta scancel -u wefta; wait_gone $a,$b,$c; squeue -h -o %i | mask d
  <d>

The limits are enforced at submission.

  $ sbatch -p debug-slim -t 2-0 --wrap true
  *Requested time limit is invalid*: the job asks for 2-00:00:00, but partition debug-slim allows at most 04:00:00; it would be accepted with --partition=slim (glob)
  [1]
  $ sbatch -t 0 --wrap true
  *Requested time limit is invalid*: the job asks for UNLIMITED, but partition slim allows at most 2-00:00:00; it would be accepted with --time=2-00:00:00 (glob)
  [1]
