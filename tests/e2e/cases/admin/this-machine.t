fixture: tiny

Without a configuration the cluster is this machine, and a job is held to the cores that it was given.

  $ weft up --dir own | head -1; . own/env; trap 'weft down; finish &>/dev/null' EXIT
  Cluster local is up, with 1 node.
  $ [ "$(sinfo -h -o %c)" = "$(nproc)" ]
  $ batch -c1 --wrap 'taskset -pc 0-1023 $$ >/dev/null; echo $(($(nproc) == SLURM_CPUS_ON_NODE))'
  1
