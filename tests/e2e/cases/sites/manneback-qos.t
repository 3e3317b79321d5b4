fixture: site-manneback

Everyone may use cp3, keira and pelican. The QOS of the first two are for the groups that paid, on their own partition.

  $ for p in cp3 keira pelican; do as_user weftb srun -Q -p $p printenv SLURM_JOB_PARTITION; done | xargs
  cp3 keira pelican
  $ as_user weftb sbatch -p cp3 --qos=cp3 --wrap true
  *Invalid qos specification: weftb may not use QOS *cp3* in account users; they may use interactive, normal, preemptible (glob)
  [1]
  $ sed -i 's/Groups=cp3/Groups=wefta/' "$WEFT_DIR/etc/accounts.conf"; scontrol reconfigure
  removed group cp3 in cp3
  added group wefta in cp3
  $ as_user wefta sbatch -p keira --qos=cp3 --wrap true
  *Invalid qos specification: the job's QOS is *cp3*, but partition keira is only for normal, interactive, keira; it would be accepted with --partition=cp3 (glob)
  [1]
  $ full=$(sleeper -p cp3 -C X5675 -N2 --exclusive); wait_state $full RUNNING
  $ early=$(sleeper_as weftb -p cp3 -C X5675 -N2 --exclusive); paid=$(sleeper_as wefta -p cp3 -C X5675 -N2 --exclusive --qos=cp3)
  $ scancel $full; wait_state $paid RUNNING; squeue -h -j $early,$paid -S i -o '%a %q %T'; scancel $early $paid
  users normal PENDING
  cp3 cp3 RUNNING

In gpu a user runs two jobs at once, for two days.

  $ gpu() { sleeper_as $1 -p gpu --gres=gpu:${2:-1} "${@:3}"; }
  $ a=$(gpu wefta); b=$(gpu wefta); c=$(gpu wefta); wait_reason $c QOSMaxJobsPerUserLimit; squeue -h -j $a,$b -o '%T %l'; scancel $c $a $b
  RUNNING 2-00:00:00
  RUNNING 2-00:00:00
  $ gpu wefta 1 -t 3-0
  *Requested time limit is invalid*: the job asks for 3-00:00:00, but partition gpu allows at most 2-00:00:00; it would be accepted with --time=2-00:00:00 (glob)
  [1]

With the preemptible QOS it is thirty, for five days.

  $ wait_gone; many=$(gpu wefta 1 --qos=preemptible -t 5-0 -a 1-31); wait_reason $many QOSMaxJobsPerUserLimit
  $ squeue -h -t R -o %l | uniq -c | xargs; scancel $many; wait_gone
  30 5-00:00:00

One of those is requeued to let a normal job start at once. It is the one that loses the least work.

  $ old=$(gpu wefta TeslaV100:2 --qos=preemptible); wait_output "squeue -h -j $old -o %M" '0:0[2-9]'; young=$(gpu wefta TeslaV100:2 --qos=preemptible)
  $ high=$(gpu weftb TeslaV100:1); wait_state $high RUNNING; squeue -h -j $old,$young -S i -o %T
  RUNNING
  PENDING
  $ sacct -nPXD -j $young -o State; scancel $young $old $high; wait_gone
  PREEMPTED
  PENDING

An interactive job goes first. Each user has one, of nine hours.

  $ full=$(sleeper --exclusive); early=$(sleeper_as weftb --exclusive); first=$(sleeper_as wefta --exclusive --qos=interactive)
  $ scancel $full; wait_state $first RUNNING; squeue -h -j $first -o %l
  9:00:00
  $ wait_reason $(gpu wefta 1 --qos=interactive) QOSMaxJobsPerUserLimit; gpu wefta 1 --qos=interactive -t 10:00:00
  sbatch: error: QOSMaxWallDurationPerJobLimit
  *: the job's time limit is 10:00:00, but QOS interactive allows at most 09:00:00 per job (MaxWallDurationPerJob); it would be accepted with --time=9:00:00 * (glob)
  [1]

A GPU costs far more than a CPU, and a fast one more than a slow one.

  $ for type in TeslaV100 TeslaA100_80; do job_tres $(gpu weftb $type:1 --hint=nomultithread) | grep -o 'billing=[0-9]*'; done
  billing=17
  billing=98
