fixture: current

Without a range there are no ports to give.

  $ srun -Q --resv-ports=1 true
  srun: error: Unable to create step for job *: Requires more ports than can be reserved: the step needs 1, and MpiParams=ports= in slurm.conf gives 0 (glob)
  [1]

Steps that share a node get different ports, even in different jobs.

  $ echo MpiParams=ports=12000-12005 >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ hold() { srun -Q -w $1 --resv-ports=$2 sh -c "echo \$SLURM_STEP_RESV_PORTS > $3.new; mv $3.new $3; await done" & await $3; }
  $ hold n1 3 first; hold n1 3 second; sort first second | xargs; scontrol show step | grep -c ResvPorts=
  12000-12002 12003-12005
  2
  $ srun -Q -w n1 --resv-ports=1 true
  srun: error: Unable to create step for job *: Requested ports are in use: the step needs 1, and 0 are free on its nodes (glob)
  [1]
  $ srun -Q -w n2 --resv-ports=6 printenv SLURM_STEP_RESV_PORTS; touch done; wait
  12000-12005

A job's count holds for its steps, unless they have their own. By default it is one more than a node's tasks.

  $ cat > count <<'END'
  > #!/bin/sh
  > [ $SLURM_PROCID != 0 ] || scontrol show hostnames "p[${SLURM_STEP_RESV_PORTS:-0}]" | grep -c p1
  > END
  $ chmod +x count; batch -n2 --resv-ports --wrap 'srun ./count; srun --resv-ports=1 ./count; srun --resv-ports=0 ./count 2>/dev/null'
  3
  1
  0
