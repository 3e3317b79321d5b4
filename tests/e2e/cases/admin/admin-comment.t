fixture: current-accounting

An EpilogSlurmctld stores a summary of each job, with either command.

  $ cat >epilog <<END
  > #!/bin/sh
  > export PATH=$PATH
  > if [ \$SLURM_JOB_NAME = first ]; then scontrol update JobId=\$SLURM_JOB_ID AdminComment=JS1:one
  > else sacctmgr -i modify job where JobID=\$SLURM_JOB_ID set AdminComment=JS1:two; fi
  > END
  $ chmod 755 epilog; echo EpilogSlurmctld=$PWD/epilog >>$SLURM_CONF; scontrol reconfigure 2>/dev/null
  $ a=$(as_user wefta sbatch --parsable -J first --wrap true); b=$(as_user wefta sbatch --parsable -J second --wrap true); wait_recorded $a $b
  $ wait_output "sacct -nPX -j $a,$b -o AdminComment | xargs" 'JS1:one JS1:two'

Once a job has ended, scontrol changes only its AdminComment. Its owner may change its Comment with sacctmgr.

  $ scontrol update JobId=$a AdminComment='a|b c'; as_user wefta sacctmgr -i modify job $a set Comment=good | mask a
   Modified jobs...
    <a>
  $ scontrol update JobId=$a Comment=late 2>&1 | grep -o 'Job has already finished'
  Job has already finished
  $ { as_user wefta sacctmgr -i modify job JobID=$a set Comment=both AdminComment=mine; as_user weftb sacctmgr -i modify job JobID=$a set Comment=theirs
  >   admin modify job JobID=9 set Comment=x; admin modify job JobID=$a set TimeLimit=5; admin modify job JobID=$a set AdminComment=$(printf %5000s | tr ' ' x); } 2>&1 | mask a
  sacctmgr: error: job <a>: Access/permission denied: only an administrator may set AdminComment* (glob)
  sacctmgr: error: job <a>: Access/permission denied: * (glob)
  sacctmgr: error: job 9: Invalid job id specified
  sacctmgr: error: Unknown option: TimeLimit; a job takes AdminComment=, Comment=, DerivedExitCode=, Extra=, NewWCKey=, SystemComment=
  sacctmgr: error: job <a>: Pathname of a file, directory or other parameter too long: AdminComment has 5000 bytes, and the limit is 4096

The job keeps both through a restart, and is listed once.

  $ weft down --dir $SCRATCH/cluster >/dev/null; weft up --hooks --dir $SCRATCH/cluster &>/dev/null; sacct -nPXD -j $a -o State,Comment,AdminComment
  COMPLETED|good|a|b c
  $ sacct --json -j $a | grep -o 'a|b c'
  a|b c
