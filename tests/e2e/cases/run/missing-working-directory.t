fixture: tiny

The working directory is not made for the sake of an output file, however the path is spelt.

  $ mkdir real; ln -s real link
  $ try() { j=$(sbatch --parsable -W "$@" --wrap true); squeue -h -t all -j $j -o '%T %r' | mask PWD; }
  $ try -D real/gone
  FAILED JobLaunchFailure, cannot enter the working directory <PWD>/real/gone: No such file or directory
  $ { try -D real/gone/ -o logs/out; try -D link/./gone -e $PWD/real/gone/err -o /dev/null; try -D real/gone -o ../out; } | cut -d, -f1
  FAILED JobLaunchFailure
  FAILED JobLaunchFailure
  FAILED JobLaunchFailure

Neither does srun make it, or a task that writes a file of its own.

  $ srun -Q -D real/gone -o out true 2>&1 | grep -o 'cannot enter the working.*' | mask PWD
  cannot enter the working directory <PWD>/real/gone: No such file or directory
  $ batch --wrap 'srun -D real/gone -o out-%t true' | grep -o 'cannot enter the working.*' | mask PWD
  cannot enter the working directory <PWD>/real/gone: No such file or directory

A step whose script has lost its directory is refused.

  $ mkdir real/gone; batch -D real/gone --wrap 'rmdir $PWD; srun -o out true'
  srun: error: getcwd failed* (glob)
  $ ls real

As in Slurm, a job whose output goes elsewhere runs in /tmp. The folder for that output is made.

  $ try -D real/gone -o $PWD/real/logs/out; ls real; mask PWD < real/logs/out
  COMPLETED None
  logs
  weft: error: cannot enter <PWD>/real/gone: No such file or directory; going to /tmp instead
