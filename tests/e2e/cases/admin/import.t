fixture: moving

Slurm's commands are stand-ins that print what Slurm 24.11 or 22.05 once answered. tests/moving/populate.sh says what
that Slurm held.

  $ play() { rm -rf slurm; cp -r $REPOSITORY/tests/moving/recordings/$1 slurm; for name in sacct sacctmgr scontrol squeue strigger; do ln -s $REPOSITORY/tests/moving/stand-in slurm/$name; done; }
  $ import() { weft import --slurm-conf $SCRATCH/fixture/slurm.conf --slurm-bin slurm "$@"; }

A dry run changes nothing.

  $ play 22.05; import --dry-run
  $ sacctmgr -n show transactions; sacct -an -S 2020-01-01; sinfo -hR
