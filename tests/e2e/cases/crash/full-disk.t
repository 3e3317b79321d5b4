fixture: tiny

When the state cannot be written, a change is refused and nothing is lost. A file size limit stands in for a full disk.

  $ running=$(sbatch --parsable --wrap 'touch started; await go'); await started; controller=$(cat "$WEFT_DIR/pids/weftctld")
  $ prlimit --pid $controller --fsize=4096:; sbatch --wrap true
  sbatch: error: Batch job submission failed: I/O error writing the controller's state, so nothing was changed: * (glob)
  [1]
  $ touch go; await "$WEFT_DIR/spool/$running.0/result"; squeue -h -o '%i %T'
  70001 RUNNING
  $ prlimit --pid $controller --fsize=unlimited:; wait_state $running COMPLETED; batch --wrap 'echo $SLURM_JOB_ID'
  70002

Likewise when the state and the spool are on a disk that is really full. No job's end is lost, and none runs twice.

  $ mkdir small; unshare --mount --propagation slave sh -c 'mount -t tmpfs -o size=200M small small && echo $$ > holder && exec sleep 600' & disown; wait_for '[ -s holder ]'
  $ weft down; trap 'finish &>/dev/null; kill $(cat holder)' EXIT; small=/proc/$(cat holder)/root$PWD/small
  $ for part in state spool; do mv "$WEFT_DIR/$part" $small; ln -s "$PWD/small/$part" "$WEFT_DIR"; done; inside() { nsenter --target $(cat holder) --mount --wd="$PWD" "$@"; }
  $ inside weft up > /dev/null; trap 'scancel -u root; inside weft down; rm "$WEFT_DIR"/{state,spool}; kill $(cat holder)' EXIT
  $ j=$(sbatch --parsable --wrap 'echo $$ >> once; await end; exit 7'); wait_for '[ -s once ]'; cat /dev/zero > $small/filler 2> /dev/null; head -c 1M /dev/urandom | base64 | sed 's/^/#/; 1i#!/bin/sh' | sbatch
  sbatch: error: Batch job submission failed: I/O error writing the controller's state, so nothing was changed: *full* (glob)
  [1]
  $ touch end; wait_for "! ps -p $(cat once)"; rm $small/filler; wait_state $j FAILED; sacct -nPX -j $j -o ExitCode; wc -l < once; batch --wrap 'echo back'
  7:0
  1
  back
