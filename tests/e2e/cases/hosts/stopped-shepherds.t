fixture: tiny

The agent continues a shepherd that a signal has stopped, so that it keeps its limits. These are a step's shepherd
and an extern step, both adopted from an earlier agent.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ printf '%s\n' '#!/bin/sh' "cd $PWD; [ ! -e slow-prolog ] || { echo \$\$ \$PPID > new; mv new hook; exec sleep 600; }" > prolog; chmod +x prolog
  $ lay_out 'ctl n1' UnkillableStepTimeout=3 PrivateShm=YES Prolog=$PWD/prolog; start ctl; enlist n1; wait_output 'sinfo -h -r -o %D' 1
  $ shepherd() { pgrep -f "weft-shepherd $SCRATCH/n1/spool/$1\$"; }; dead() { ! ps -o stat= -p $1 | grep -qv Z; }; extern=2147483647
  $ j=$(sbatch --parsable --wrap 'srun sh -c "touch started; await go"'); await started; murder n1
  $ kill -STOP $(shepherd $j.0.1) $(shepherd $j.0.$extern); start n1; touch go; wait_state $j COMPLETED; grep -c 'was stopped, and is sent SIGCONT' "$SCRATCH/n1/log"
  2

A job is ended at its time limit although its shepherd was stopped.

  $ begin() { rm -f task; j=$(sbatch --parsable -o /dev/null -t 10 --wrap "$1 sh -c 'echo \$\$ > new; mv new task; exec sleep 600'"); await task; }
  $ begin; kill -STOP $(shepherd $j.0); scontrol update JobId=$j EndTime=now+2; wait_state $j TIMEOUT; dead $(cat task)

The idle shepherd is replaced, and the launches that waited for it go ahead. None of this drains the node.

  $ idle() { pgrep -P ${daemon[n1]} -f 'weft-shepherd --spawn'; }; old=$(idle); kill -STOP $old; batch --wrap 'srun echo launched'; wait_for "dead $old"; sinfo -h -n n1 -o %t
  launched
  idle

SIGCONT does nothing for a process that a debugger holds. The agent then kills the job's processes itself, and after
UnkillableStepTimeout the shepherd, and the node is drained.

  $ trace() {
  >   python3 -Sc 'import ctypes, os, sys, signal
  > pid = int(sys.argv[1]); signal.alarm(120); assert ctypes.CDLL(None).ptrace(16, pid, 0, 0) == 0
  > while os.WIFSTOPPED(os.waitpid(pid, 0)[1]): pass' $1 &
  >   wait_output "ps -o stat= -p $1" 't.*'
  > }
  $ drained() { wait_output 'sinfo -h -n n1 -o %t' drain; sinfo -h -n n1 -o %E | sed "s|job $j,|job <j>,|"; scontrol update NodeName=n1 State=RESUME; }
  $ begin; trace $(shepherd $j.0); scancel $j; wait_state $j CANCELLED; dead $(cat task) && drained
  Kill task failed: the shepherd of job <j>, process \d+ \(weft-shepherd\), state t, did not respond within UnkillableStepTimeout=3 (re)
  $ begin srun; trace $(shepherd $j.0.1); scancel $j; wait_state $j CANCELLED; dead $(cat task) && drained
  Kill task failed: the shepherd of job <j>, * (glob)
  $ begin; trace $(shepherd $j.0.$extern); scancel $j; wait_state $j CANCELLED; drained
  Kill task failed: the shepherd of job <j>, * (glob)
  $ touch slow-prolog; j=$(sbatch --parsable --no-requeue --wrap true); await hook; read program parent < hook; trace $parent; wait_state $j FAILED; dead $program && drained
  Kill task failed: the shepherd of job <j>, * (glob)
  $ wait_output "ls $SCRATCH/n1/spool | grep '^[0-9]'" ''
