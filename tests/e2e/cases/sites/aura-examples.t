fixture: site-aura

The model has the site's nodes, GPUs and partitions, and its examples run.

  $ weft check "$SLURM_CONF"
  * loads: 1 node*, * CPUs, 4 GPUs, * (glob)
  $ sinfo -h -o %P | xargs
  aura*
  $ for script in "$SCRATCH"/fixture/examples/*.sh; do sbatch -Q -W "$script"; done
  $ sacct -nPX -o State | uniq; find . -name 'slurm-*.out' -empty
  COMPLETED
