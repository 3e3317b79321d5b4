fixture: site-rosa

An exclusive job is charged for every core of its node.

  $ as_user wefta srun -Q --exclusive -n1 sleep 1; wait_gone; seconds=$(sacct -anPX -o ElapsedRaw)
  $ wait_output "sshare -nP -U -u wefta -o RawUsage" "$((20 * seconds - 1))|$((20 * seconds))"; sacct -anPX -o AllocTRES
  billing=20,cpu=20,mem=60000M,node=1

An admin reserves by start, duration or end, account, count of nodes or CPUs, and partition.

  $ admin add account course; enrol course wefta
  $ scontrol create reservation ReservationName=class StartTime=now Duration=8-0 Accounts=course NodeCnt=2 PartitionName=fat
  Reservation created: class
  $ scontrol create res StartTime=now EndTime=now+2hours Accounts=course TRES=cpu=30 PartitionName=slim
  Reservation created: course_1
  $ as_user weftb scontrol show res class | fields Duration Nodes NodeCnt CoreCnt PartitionName Accounts State
  Duration=8-00:00:00 Nodes=icsnode[01-02] NodeCnt=2 CoreCnt=40 PartitionName=fat Accounts=course State=ACTIVE
  $ scontrol show res course_1 | fields Duration Nodes TRES; sinfo -h -t resv -p fat -o '%N %T'; sinfo -T | cut -c1-19
  Duration=02:00:00 Nodes=icsnode[17-18] TRES=cpu=30
  icsnode[01-02] reserved
  RESV_NAME     STATE
  class        ACTIVE
  course_1     ACTIVE

sbatch, srun and salloc all use it. Others have only the cores that it leaves.

  $ in_class() { as_user wefta "$1" -Q -A course --reservation=class "${@:2}"; }
  $ in_class srun printenv SLURM_JOB_NODELIST; in_class salloc printenv SLURM_JOB_RESERVATION; in_class sbatch -W -o out --wrap 'echo $SLURM_JOB_PARTITION'; cat out
  icsnode01
  class
  fat
  $ a=$(sleeper_as weftb -w icsnode18 -c10); b=$(sleeper_as weftb -w icsnode18); c=$(sleeper_as wefta -A course --reservation=course_1 -n30)
  $ squeue -h -S i -o '%C %T %v'; squeue -h -R course_1 -o %u; scancel $b $a; scancel -R course_1; wait_gone
  10 RUNNING (null)
  1 PENDING (null)
  30 RUNNING course_1
  wefta
  $ as_user weftb sbatch --reservation=class --wrap true
  *Access denied to requested reservation: class is not for weftb in account users (glob)
  [1]

The longest jobs run seven days, and only in a reservation.

  $ j=$(sleeper_as wefta -A course --reservation=class --qos=long -t 7-0); squeue -h -j $j -o '%T %l'
  RUNNING 7-00:00:00
  $ as_user wefta sbatch --qos=long -t 7-0 --wrap true
  *only for jobs in a reservation (glob)
  [1]
  $ in_class sbatch --qos=long -t 7-1 --wrap true 2>&1 | head -1
  sbatch: error: QOSMaxWallDurationPerJobLimit

Reservations outlast a restart. One in use cannot be deleted, and a job is ended with it.

  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up > /dev/null; scontrol delete ReservationName=class
  Error deleting the reservation: Requested reservation is in use: job * runs in it (glob)
  [1]
  $ as_user wefta scontrol update ReservationName=class Duration+=60
  *Access/permission denied* (glob)
  [1]
  $ scontrol update ReservationName=class EndTime=now+2; wait_state $j TIMEOUT; scontrol show res class
  Reservation updated.
  Reservation class not found
  [1]
