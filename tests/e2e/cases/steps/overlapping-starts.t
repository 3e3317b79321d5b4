fixture: tiny

Many short steps that start and end side by side all succeed, and leave no cgroup.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ PATIENCE=150 batch -N2 -n4 --ntasks-per-node=2 --wrap 'for i in $(seq 80); do srun -Q --exact -N2 -n2 -c1 echo ran & done; wait' | uniq -c | xargs
  160 ran
  $ wait_output leftovers ''
