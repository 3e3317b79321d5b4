fixture: site-rocs

Nodes are lent to one person until they are handed back. A job that is running there drains off.

  $ before=$(sleeper_as weftb -w mcnode09); weft lease add 'mcnode[09-10]' wefta --comment='kernel work'; as_user weftb weft lease
  NODES          HOLDER  SINCE                STATE       COMMENT
  mcnode\[09-10\]  wefta   \S+  draining:1  kernel work (re)
  $ other=$(sleeper_as weftb -w mcnode10); wait_reason $other 'ReqNodeNotAvail, May be reserved for other job'
  $ scancel $before; wait_output "weft lease | awk 'NR > 1 {print \$4}'" held; sinfo -h -t resv -o %N
  mcnode[09-10]

Only the holder's jobs run there, and they go there first.

  $ as_user wefta srun -Q printenv SLURMD_NODENAME; as_user weftb srun -Q -c20 printenv SLURMD_NODENAME
  mcnode09
  mcnode11
  $ weft lease add mcnode10 weftb; as_user weftb weft lease end mcnode10; as_user weftb weft lease add mcnode12 weftb
  *Requested nodes are busy: wefta has a lease of mcnode10 (glob)
  *Access/permission denied* (glob)
  *Access/permission denied* (glob)
  [1]
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up > /dev/null; as_user wefta weft lease end mcnode10; wait_state $other RUNNING; weft lease | cut -c1-16
  NODES     HOLDER
  mcnode09  wefta

NICs are counted, and SGX is a feature.

  $ nic() { sleeper_as wefta --gres=nic:bluefield2:1; }; jobs=$(nic),$(nic),$(nic); squeue -h -j $jobs -S i -o '%T %N'; scancel $jobs $other
  RUNNING mcnode28
  RUNNING mcnode27
  PENDING
  $ srun -Q -C sgx printenv SLURMD_NODENAME
  mcnode21

A user has at most 2 A100, 8 V100 and 8 P100 at once, however the jobs ask for them.

  $ a100() { sleeper_as $1 --gpus-per-node=a100:$2 --cpus-per-gpu=4 --mem-per-gpu=40GB "${@:3}"; }
  $ a=$(a100 wefta 2); squeue -h -j $a -o '%T %l'; b=$(a100 wefta 1); wait_reason $b QOSMaxGRESPerUser; scancel $b $a; wait_gone
  RUNNING 14-00:00:00
  $ any=$(sleeper_as wefta --gres=gpu:1 -a 1-20); wait_reason $any QOSMaxGRESPerUser
  $ squeue -h -t R -O tres-alloc:200 | grep -o 'gpu:[a-z]100' | sort | uniq -c | xargs; scancel $any; wait_gone
  2 gpu:a100 8 gpu:p100 8 gpu:v100

QOS spot has no caps, and gives way: the job is warned, and requeued under the same id.

  $ cat > spot.sh <<'END'
  > #!/bin/bash
  > #SBATCH --qos=spot --gpus=a100:17 --signal=R:USR1@60
  > srun -N1 -n1 bash -c 'trap "echo warned >> log; exit" USR1; echo run ${SLURM_RESTART_COUNT:-0} of $SLURM_JOB_ID >> log; sleep 600 & wait'
  > END
  $ spot=$(as_user wefta sbatch --parsable spot.sh); await log; high=$(a100 weftb 1); wait_state $high RUNNING; squeue -h -j $spot -o %T
  PENDING
  $ scancel $high; wait_output 'wc -l < log' 3; mask spot < log
  run 0 of <spot>
  warned
  run 1 of <spot>
