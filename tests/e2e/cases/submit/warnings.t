fixture: rosa

A directive that does nothing has the effect that it has in Slurm, and a warning.

  $ printf '#!/bin/sh\n#SBTACH -N2\n#SBATCH -J $USER\nset -e\n#SBATCH --gres=gpu:1\n' > job.sh
  $ script -qec 'sbatch -H job.sh' /dev/null
  sbatch: warning: job.sh:2: *did you mean #SBATCH? (glob)
  sbatch: warning: job.sh:3: '$USER' is taken as written* (glob)
  sbatch: warning: job.sh:5: this #SBATCH is ignored* (glob)
  Submitted batch job 70001

Away from a terminal sbatch prints only the id. The warnings stay on the job.

  $ j=$(sbatch --parsable -H job.sh 2>&1); scontrol show job $j | grep -c 'Warning=job.sh'; squeue -h -j $j -o '%j %D %b'
  3
  $USER 1 N/A

Where limits are not enforced at submission, a job over one waits and says so.

  $ sbatch -v -t 3-0 --wrap true
  sbatch: warning: the job will wait (PartitionTimeLimit). *asks for 3-00:00:00, but partition slim allows at most 2-00:00:00 (glob)
  Submitted batch job 70003

A script from Windows runs as the clean one would.

  $ printf '\357\273\277#!/bin/sh\r\n#SBATCH -J dos\r\necho "[$SLURM_JOB_NAME]"\r\n' > dos.sh; batch dos.sh
  [dos]
