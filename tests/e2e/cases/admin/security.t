fixture: tiny

A script and its environment are their owner's, in the state and on the node.

  $ . "$REPOSITORY/tests/e2e/node.sh"
  $ j=$(SECRET=in-the-environment as_user wefta sbatch --parsable --wrap ': in-the-script; touch began; await go'); await began
  $ as_user weftb scontrol write batch_script $j -
  *Access/permission denied* (glob)
  [1]
  $ grep -rlE 'in-the-(script|environment)' "$WEFT_DIR"/{state,spool} > files; cut -d/ -f$(($(tr -cd / <<< "$WEFT_DIR" | wc -c) + 2)) files | uniq | xargs
  state spool
  $ while read file; do as_user weftb cat "$file" 2>/dev/null; done < files | wc -c; touch go
  0

A user's text is never SQL.

  $ name="x'); DROP TABLE runs; --"; sbatch -Q -W -J "$name" --wrap true; wait_gone; sacct -anPX --name "$name" -o JobName; sacct -anPX -o JobID | xargs
  x'); DROP TABLE runs; --
  70001 70002

If a job cannot become its user, it does not run.

  $ end_agent; setpriv --bounding-set -setuid weft up > /dev/null
  $ j=$(as_user wefta sbatch --parsable --wrap 'touch ran'); wait_state $j FAILED; squeue -h -t all -j $j -o %r; ls ran
  JobLaunchFailure, cannot become user *: Operation not permitted (glob)
  *No such file or directory (glob)
  [2]
