fixture: tiny

The limit holds for all of a job's processes together. The job is out of memory even if its script exits 0.

  $ hog='python3 -c "import sys, time; x = bytearray(b\"x\") * (int(sys.argv[1]) << 20); time.sleep(float(sys.argv[2]))"'
  $ j=$(sbatch --parsable -H -o out --mem=100 --wrap "for i in 1 2 3; do $hog 40 3 & done 2>/dev/null | cat; exit 0")
  $ after=$(sleeper -d afterok:$j); scontrol release $j; wait_gone $j; sacct -nPX -j $j -o State,ExitCode; grep oom-kill out
  OUT_OF_MEMORY|0:125
  weft: error: Detected oom-kill * the job reached its memory limit of 100M (glob)
  $ squeue -h -j $after -o %r
  DependencyNeverSatisfied
  $ sbatch -Q -W --mem=50 --wrap "$hog 200 0 | cat"
  [1]

The peak and the CPU time are recorded however short the job is.

  $ j=$(sbatch --parsable -W --mem=900 --wrap "$hog 500 0"); sacct -nP -j $j.batch --units=M -o MaxRSS,TotalCPU | tail -1
  5[0-4]\d(\.\d\d)?M\|00:\d\d\.\d{3} (re)
