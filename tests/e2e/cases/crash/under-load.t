fixture: tiny

The daemons are killed again and again while jobs are submitted and run. Each job runs exactly once.

  $ submit() { for i in $(seq 150); do sbatch -Q -o /dev/null --wrap "echo $1.$i >> ran" && echo $1.$i >> acknowledged; done; }
  $ touch ran; submit a & submit b & sbatch -Q -o /dev/null -a 1-600 --wrap 'echo t.$SLURM_ARRAY_TASK_ID >> ran'
  $ for round in $(seq 12); do
  >   wait_for "[ \$(wc -l < ran) -ge $((round * 60)) ]"
  >   kill -KILL $(cat "$WEFT_DIR"/pids/$([ $((round % 3)) = 0 ] && echo weftd || echo weftctld)); weft up > /dev/null
  > done
  $ wait; wait_gone; wc -l < acknowledged; sort -u ran | wc -l; sort ran | uniq -d; sacct -nPX -o State | uniq -c
  300
  900
  *900 COMPLETED (glob)
