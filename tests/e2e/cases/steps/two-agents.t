fixture: tiny

With an agent for each node, a step has a stream to each, and MPI's exchanges pass through srun.

  $ programs=$(dirname "$(readlink "$WEFT_DIR/bin/weft-admin")"); kill $(cat "$WEFT_DIR/pids/weftd"); wait_output 'sinfo -h -o %t' 'idle\*'
  $ for node in n1 n2; do "$programs/weftd" --stand-in --node $node --spool $node 2>/dev/null & agents+=" $!"; done; wait_output 'sinfo -h -r -p main -o %D' 2
  $ echo ping | srun -l -N2 -n3 cat | sort
  0: ping
  1: ping
  2: ping
  $ eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh")"
  $ for library in openmpi mpich; do
  >   mpicc.$library -o $library "$REPOSITORY/tests/clients/allreduce.c"; timeout 60 srun -N2 --ntasks-per-node=2 ./$library | cut -d' ' -f3- | sort -u
  > done
  of 4 on n1: 30
  of 4 on n2: 30
  of 4 on n1: 30
  of 4 on n2: 30
  $ wait_gone; sacct -nP -o State | uniq; kill $agents; wait; for node in n1 n2; do "$programs/weftd" --spool $node --shut-down; done
  COMPLETED
