fixture: tiny

A slow reader holds the task up. Nothing is lost, and no process grows.

  $ peak() { awk '/VmHWM/ {sum += $2} END {print sum}' $(printf '/proc/%s/status ' "$@"); }; daemons=$(cat "$WEFT_DIR"/pids/*)
  $ before=$(peak $daemons); mkfifo pipe; exec 7<>pipe
  $ srun sh -c 'echo $PPID > shepherd; seq 30000000; touch written' > pipe & srun=$!; wait_for '[ -s shepherd ]'
  $ head -c 100000000 <&7 > got; ls written 2>/dev/null; echo $(($(peak $daemons) - before < 20000)) $(($(peak $srun $(cat shepherd)) < 50000))
  1 1

That holds through a restart of both daemons.

  $ kill -KILL $daemons; weft up > /dev/null; exec 8<pipe 7>&-; cat <&8 >> got; wait $srun; seq 30000000 | cmp - got

Input survives a restart too.

  $ { seq 200000; touch half; await go; seq 200001 400000; } | srun cat > echoed & await half
  $ kill -KILL $(cat "$WEFT_DIR/pids/weftd"); touch go; weft up > /dev/null; wait; seq 400000 | cmp - echoed

The lines of different tasks do not mix, unless --unbuffered passes them on unfinished.

  $ srun -n4 sh -c 'for i in $(seq 200); do printf $SLURM_PROCID; printf "$SLURM_PROCID\n"; done' | sort | uniq -c | xargs
  200 00 200 11 200 22 200 33
  $ srun -u -n2 sh -c 'printf x; await seen' > partial & wait_output 'cat partial' xx; touch seen; wait

A step appends to its files if its job does.

  $ sbatch -Q -W --open-mode=append --wrap 'srun -o log-%t echo one; srun -o log-%t echo two'; cat log-0
  one
  two

When the reader leaves, the tasks end.

  $ srun yes | head -1; wait_gone
  y
