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
