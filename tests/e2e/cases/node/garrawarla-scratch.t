fixture: site-garrawarla

A job has the scratch space that it asks for at /nvmetmp, and 1G if it asks for none. --gres wins over --tmp.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ size() { batch "$@" --wrap 'echo $TMPDIR $(df -h --output=size /nvmetmp | tail -1)'; }
  $ size; size --tmp=200g; size --gres=tmp:890g; size --gres=tmp:2g --tmp=900g
  /nvmetmp 1.0G
  /nvmetmp 200G
  /nvmetmp 890G
  /nvmetmp 2.0G
  $ sbatch --tmp=891g --wrap true
  *the job needs 891G of tmp on a node, but a node of partition workq has at most 890G; it would be accepted with --tmp=890G (glob)
  [1]
  $ ls -d /nvmetmp
  *No such file or directory (glob)
  [2]

It is scheduled, whichever way it is asked for.

  $ a=$(sleeper -w mwa001 --tmp=600g); wait_state $a RUNNING; b=$(sleeper -w mwa001 --gres=tmp:300g); wait_reason $b Resources
  $ scancel $a; wait_state $b RUNNING; scancel $b

Writes past it fail, and a neighbour does not notice.

  $ as_user wefta sbatch -Q -w mwa002 --tmp=64m -o filler --wrap 'head -c 80M /dev/zero > /nvmetmp/all; du -m /nvmetmp/all; touch full; await go'; await full
  $ batch -w mwa002 --tmp=64m --wrap 'ls -A /nvmetmp; head -c 60M /dev/zero > /nvmetmp/mine && echo written'; touch go; cat filler
  written
  head: *No space left on device (glob)
  6[0-4]\s/nvmetmp/all (re)

A job's steps on a node share it and /dev/shm, even when no process is left between them. Each node has its own.

  $ job=$(salloc -N2 --no-shell 2>&1 | grep -o '[0-9]*$'); step() { srun --jobid=$job "$@"; }
  $ step -N2 sh -c 'echo $SLURM_NODEID > /nvmetmp/node; echo kept > /dev/shm/weft-case'; step -l -N2 cat /nvmetmp/node | sort; step -N1 cat /dev/shm/weft-case
  0: 0
  1: 1
  kept
  $ ls /dev/shm/weft-case; batch --wrap 'ls -A /dev/shm /nvmetmp | xargs'
  *No such file or directory (glob)
  /dev/shm: /nvmetmp:
  $ scancel $job

Files in /dev/shm count against the job's memory, whichever step wrote them.

  $ j=$(sbatch --parsable --mem=100M --wrap 'for n in 1 2 3; do srun sh -c "head -c 45M /dev/zero > /dev/shm/$n"; done'); wait_state $j OUT_OF_MEMORY

Nothing is left, even of a job whose extern step is killed while the agent is away.

  $ j=$(sleeper --no-requeue); wait_for "srun --jobid=$j touch /nvmetmp/file"; end_agent KILL
  $ kill -KILL $(pgrep -f "^[^ ]*weft-shepherd $WEFT_DIR/spool/$j.0.2147483647"); weft up > /dev/null; wait_state $j NODE_FAIL
  $ wait_gone; wait_output leftovers ''
