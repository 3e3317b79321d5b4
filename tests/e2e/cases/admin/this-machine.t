fixture: tiny

Without a configuration the cluster is this machine, and a job is held to the cores that it was given.

  $ weft up --dir own | head -1; . own/env; trap 'weft down; finish &>/dev/null' EXIT
  Cluster local is up, with 1 node.
  $ [ "$(sinfo -h -o %c)" = "$(nproc)" ]
  $ batch -c1 --wrap 'taskset -pc 0-1023 $$ >/dev/null; echo $(($(nproc) == SLURM_CPUS_ON_NODE))'
  1

A task is bound to its own CPU, or to all that the step has of that CPU's socket or NUMA domain.

  $ first() { srun -Q -l -n$(nproc) "$@" nproc | sort -n | awk '{print $2; exit}'; }
  $ sharing() { taskset -pc $$ | sed 's/.*: //' | tr , '\n' | awk -F- '{for (i = $1; i <= $NF; i++) print i}' > allowed; lscpu -p=CPU,$1 | awk -F, 'NR == FNR {ok[$1]; next} $1 in ok {if (!n++) own = $2; same += $2 == own} END {print same}' allowed -; }
  $ first --cpu-bind=threads -m block:cyclic; echo $(($(first --cpu-bind=sockets) == $(sharing SOCKET))) $(($(first --cpu-bind=ldoms) == $(sharing NODE)))
  1
  1 1

The node's CpuBind is the default, or else the partition's. The option overrides both.

  $ scontrol update PartitionName=$(sinfo -h -o %R) CpuBind=socket; echo $(($(first) == $(sharing SOCKET)))
  1
  $ scontrol update NodeName=$(sinfo -h -o %N) CpuBind=thread; first; echo $(($(first --cpu-bind=none) == $(nproc)))
  1
  1
  $ scontrol -Q reconfigure 2>/dev/null

It may name the domains, which are counted from zero.

  $ for list in rank_ldom map_ldom:0 mask_ldom:0x1; do echo $(($(first --cpu-bind=$list) == $(sharing NODE))); done | xargs
  1 1 1
  $ srun -Q --cpu-bind=map_ldom:999 true
  srun: error: Application launch failed: --cpu-bind names the NUMA domains 999, and on * the step has no CPU in them; * (glob)
  [1]
