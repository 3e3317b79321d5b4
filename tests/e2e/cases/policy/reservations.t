fixture: current-site

A reservation's GPUs, licences and flags are shown as Slurm shows them, and outlast a restart.

  $ admin add account lab; enrol lab wefta; enrol lab weftb
  $ scontrol -Q create reservation ReservationName=class StartTime=now Duration=120 Accounts=lab PartitionName=gpu \
  >   TRES=cpu=2,gres/gpu=2 Licenses=solver:3 Flags=MAGNETIC,REPLACE_DOWN,PURGE_COMP=10
  $ old=$(cat "$WEFT_DIR/pids/weftctld"); kill -KILL $old; wait_for "! ps -o stat= -p $old | grep -v Z"; weft up >/dev/null 2>&1
  $ scontrol show reservation class | fields Nodes CoreCnt Flags TRES Licenses
  Nodes=g1 CoreCnt=2 Flags=REPLACE_DOWN,PURGE_COMP=00:10:00,MAGNETIC TRES=cpu=2,gres/gpu=2 Licenses=solver:3
  $ scontrol show licenses | fields Total Used Reserved
  Total=4 Used=0 Reserved=3

A job that it draws in knows that, and so does the job's record.

  $ j=$(as_user wefta sbatch --parsable -p gpu -t 5 --gres=gpu:1 -L solver:2 -o drawn --wrap 'printenv SLURM_JOB_RESERVATION'); wait_recorded $j; cat drawn
  class
  $ sacct -nXP -j $j -o Reservation
  class

A job that would outlast the reservation is not drawn in, and is told who holds what it lacks.

  $ j=$(sleeper_as weftb -p gpu -t 180 -L solver:2); wait_reason $j Licenses; weft why $j | grep -oE 'it needs.*|reservation class holds 3 licences'
  it needs 2 solver licences, but only 1 of 4 is free
  reservation class holds 3 licences
  $ sed -i /^Licenses=/d "$SLURM_CONF"; scontrol reconfigure 2>&1 | grep -o 'removing licence.*'
  removing licence solver would strand reservation class
