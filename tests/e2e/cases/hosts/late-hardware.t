fixture: tiny

A node whose GPU driver loads after its agent returns to service by itself, and its waiting job runs.

  $ . "$REPOSITORY/tests/e2e/node.sh"; . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl n1' GresTypes=gpu; sed -i '/^NodeName/s/$/ Gres=gpu:a100:1/' "$SLURM_CONF"; echo AutoDetect=nvml > "$SCRATCH/ctl/gres.conf"
  $ mkdir "$SCRATCH/wrapped"; { echo '#!/bin/bash'; declare -p programs; declare -f with_gpus | sed 's/LD_LIBRARY_PATH=\S*/& exec/'; echo 'with_gpus "$programs/weftd" "$@"'; } > "$SCRATCH/wrapped/weftd"; chmod +x "$SCRATCH/wrapped/weftd"
  $ start ctl; programs=$SCRATCH/wrapped enlist n1; state() { sinfo -h -n n1 -o '%t %E'; }
  $ wait_output state 'drain gres/gpu:a100 count reported lower than configured \(0 < 1\): .*'; j=$(sbatch --parsable -o out -w n1 --gres=gpu:1 --wrap opens)
  $ card='2 0 GPU-a 0 0 81920 1 NVIDIA A100 80GB PCIe'; gpus "$card"; wait_state $j COMPLETED; state; grep -c nvidia2 out; scontrol -d show node n1 | grep -o 'UUID=\S*'
  idle none
  1
  UUID=GPU-a

With two faults, the reason follows them, and the node returns when both have gone.

  $ rm "$STAND_IN_GPUS"; configure "\$a ScratchDir=$PWD/late"; wait_output state 'drain ScratchDir is not usable.*; gres/gpu.*'
  $ mkdir late; wait_output state 'drain gres/gpu[^;]*'; gpus "$card"; wait_output state 'idle none'

An administrator's drain stays when the fault goes.

  $ rmdir late; scontrol reconfigure > /dev/null; wait_output state 'drain ScratchDir.*'; scontrol update NodeName=n1 State=DRAIN Reason=fan
  $ mkdir late; wait_output "grep -c 'now matches' $SCRATCH/n1/log" 3; state
  drain fan

CPUs that the agent is given later count too. With one CPU in all, this part has nothing to take away.

  $ scontrol update NodeName=n1 State=RESUME; wait_output state 'idle none'; all=$(taskset -pc $$ | sed 's/.*: //')
  $ murder n1; taskset -pc ${all%%[,-]*} $$ > /dev/null; programs=$SCRATCH/wrapped start n1; taskset -pc $all $$ > /dev/null
  $ (($(nproc) == 1)) || wait_output state 'drain Low socket.core.thread count.*'
  $ taskset -apc $all ${daemon[n1]} > /dev/null; wait_output state 'idle none'; [ "$(batch -w n1 -c $(nproc) --wrap nproc)" = $(nproc) ]
