fixture: tiny

sstat shows what a running step has used, to its owner.

  $ j=$(as_user wefta sbatch --parsable --wrap "srun python3 -c 'import time; x = bytearray(b\"x\") * (100 << 20); open(\"full\", \"w\"); time.sleep(600)'"); await full
  $ as_user wefta sstat -nP -j $j -o JobID,MaxRSS,AveRSS,NTasks | mask j
  <j>\.0\|1[01]\d{4}K\|1[01]\d{4}K\|1 (re)
  $ sstat -anP -j $j -o JobID | mask j; squeue -hs -o '%i %j' | mask j
  <j>.batch
  <j>.0
  <j>.0 python3
  <j>.batch batch
  $ as_user weftb sstat -n $j
  *Access/permission denied* (glob)
  [1]

On a real node, tasks are bound to CPUs of their own.

  $ weft up --dir own > /dev/null; scancel $j; . own/env; trap 'weft down; finish &>/dev/null' EXIT
  $ sets() { srun -Q -n $(nproc) "$@" grep Cpus_allowed_list /proc/self/status | sort -u | wc -l; }
  $ echo $(($(sets) == $(nproc))) $(sets --cpu-bind=none)
  1 1
  $ srun -Q --cpu-bind=map_cpu:4000 true
  srun: error: Application launch failed: --cpu-bind names CPUs 4000, and on * (glob)
  [1]
