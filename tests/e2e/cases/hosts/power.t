fixture: tiny

Power saving and reboots on real hosts. A host's agent is ended as the machine would be, and each start gives it a new boot id.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ for program in off on reboot; do printf '#!/bin/sh\necho "$@" >>%s\n' "$PWD/$program.log" >"$SCRATCH/bin/do-$program"; chmod +x "$SCRATCH/bin/do-$program"; done
  $ lay_out 'ctl n1 n2' "SuspendProgram=$SCRATCH/bin/do-off" "ResumeProgram=$SCRATCH/bin/do-on" "RebootProgram=\"$SCRATCH/bin/do-reboot -r now\"" \
  >   SuspendTimeout=1 ResumeTimeout=200
  $ start ctl; enlist n1 n2; state() { sinfo -h -n $1 -o %t; }; wait_output 'state n1,n2' idle
  $ boot() {
  >   cat /proc/sys/kernel/random/uuid >$1.boot
  >   SLURM_CONF=$(config_of $1) setsid nsenter --target ${holder[$1]} --net --uts unshare --mount sh -c 'mount --bind $0 /proc/sys/kernel/random/boot_id && exec "$@"' \
  >     $PWD/$1.boot "$programs/weftd" --host "$SCRATCH/$1/host" --spool "$SCRATCH/$1/spool" &>>"$SCRATCH/$1/log" &
  >   daemon[$1]=$!; disown
  > }

A node that is off is not reported as not responding.

  $ scontrol update NodeName=n2 State=POWER_DOWN; wait_for 'grep n2 off.log'; murder n2; wait_output 'state n2' 'idle~'

A job on both nodes starts on neither until the second is up, and a restart of the controller does not disturb that.

  $ j=$(sbatch --parsable -w 'n[1-2]' -o out --wrap 'srun hostname | sort'); wait_for 'grep n2 on.log'; weft why $j | grep -o 'waits for n2 to boot'
  waits for n2 to boot
  $ murder ctl; start ctl; wait_output 'state n1' '(mix|alloc)'; squeue -h -t CF -o %T; test -e out
  CONFIGURING
  [1]
  $ boot n2; weft wait $j; cat out on.log
  n1
  n2
  n2

salloc runs its command only then.

  $ scontrol update NodeName=n2 State=POWER_DOWN; wait_output 'state n2' 'idle~'; murder n2
  $ salloc -Q -w n2 sh -c 'squeue -h -o %T' >seen & client=$!
  $ wait_output 'state n2' '(mix|alloc)#'; boot n2; wait $client; cat seen
  RUNNING

A rolling reboot takes each node as it becomes free, and returns it to service when it is back.

  $ j=$(sleeper -w n1); wait_state $j RUNNING; wait_output 'state n2' idle; scontrol reboot ASAP reason=kernel 'n[1-2]'
  $ wait_for 'test -s reboot.log'; cat reboot.log; state n1; state n2
  -r now
  drng@
  boot^
  $ murder n2; boot n2; wait_output 'state n2' idle; scancel $j; wait_output 'state n1' 'boot\^'
  $ murder n1; boot n1; wait_output 'state n1,n2' idle; sbatch -Q -W -N2 -o out --wrap 'srun hostname | sort'; cat out
  n1
  n2

A job with --reboot starts once all its nodes are back.

  $ j=$(sbatch --parsable --reboot -N2 -o out --wrap 'srun hostname | sort'); wait_for '[ $(wc -l < reboot.log) = 4 ]'; murder n1; boot n1
  $ wait_output 'state n1' alloc; squeue -h -j $j -O State,Reboot | xargs
  CONFIGURING 1
  $ murder n2; boot n2; wait_state $j COMPLETED; cat out; wait_output 'state n1,n2' idle
  n1
  n2
With nextstate=DOWN the node stays out, and a RebootProgram that fails drains its node.

  $ scontrol reboot nextstate=DOWN reason=firmware n1; wait_output 'state n1' 'boot\^'; murder n1; boot n1
  $ wait_output 'sinfo -h -n n1 -o "%t %E"' 'down firmware: reboot complete'
  $ printf '#!/bin/sh\necho no power button; exit 3\n' >"$SCRATCH/bin/do-reboot"; scontrol reboot n2
  $ wait_output 'sinfo -h -n n2 -o "%t %E"' 'drain RebootProgram error: .*do-reboot exited with 3.*'
