fixture: current-gpu

sbatch reads a script's #PBS and #BSUB lines. The expected values are those of Slurm 24.11.

  $ lines() { printf '#!/bin/sh\n%s\ntrue\n' "$1" > script; }
  $ asks() { lines "$1"; scontrol show job $(sbatch --parsable -H script) | fields "${@:2}"; }
  $ asks '#PBS -N name -l walltime=90,mem=1gb,nice=5 -m abe -M ann@localhost' JobName TimeLimit MinMemoryNode Nice MailType
  JobName=name TimeLimit=01:30:00 MinMemoryNode=1G Nice=5 MailType=FAIL,BEGIN,END
  $ asks '#PBS -l nodes=2:ppn=2 -d /tmp -o /tmp/o -e /tmp/e -W depend=afterok:70001' NumNodes NumTasks WorkDir StdOut StdErr Dependency
  NumNodes=2-2 NumTasks=4 WorkDir=/tmp StdOut=/tmp/o StdErr=/tmp/e Dependency=afterok:70001(unfulfilled)
  $ asks '#PBS -l select=2:ncpus=4:mpiprocs=2:mem=1gb' NumNodes NumTasks CPUs/Task MinCPUsNode MinMemoryNode
  NumNodes=2-2 NumTasks=4 CPUs/Task=2 MinCPUsNode=4 MinMemoryNode=1G
  $ asks '#PBS -l nodes=1:gpus=1 -t 1-3' TresPerNode ArrayTaskId
  TresPerNode=gres/gpu:1 ArrayTaskId=1-3
  $ asks '#BSUB -J name -cwd /tmp -W 20 -n 2,4 -M 2048 -x' JobName WorkDir TimeLimit NumTasks MinMemoryCPU OverSubscribe
  JobName=name WorkDir=/tmp TimeLimit=00:20:00 NumTasks=4 MinMemoryCPU=2M OverSubscribe=NO
  $ printf '#!/bin/sh\n#PBS -v A=1,B -W umask=077\necho $A $B $C; umask\n' > script; B=2 C=3 batch script
  1 2
  0077

They win over #SBATCH lines, and the command line wins over both.

  $ asks $'#PBS -N pbs\n#SBATCH -J slurm' JobName; scontrol show job $(sbatch --parsable -H -J typed script) | fields JobName
  JobName=pbs
  JobName=typed

What has no effect draws a warning, and what cannot be read is refused with its line.

  $ lines '#PBS -l pmem=1gb -j oe'; sbatch -v -H script 2>&1 | grep warning
  sbatch: warning: script:2: 'pmem=1gb' has no effect
  sbatch: warning: script:2: '-j oe' has no effect
  $ for line in '#BSUB -R span' '#PBS -l nodes=0' '#PBS -m x' '#PBS -N "open'; do lines "$line"; sbatch script; done
  sbatch: error: script:2: #BSUB: invalid option -- 'R'; --ignore-pbs makes such lines comments
  sbatch: error: script:2: #PBS: *nodes=0: '0' is not a whole number from 1 to 65535; --ignore-pbs makes such lines comments (glob)
  sbatch: error: script:2: #PBS: *'x' is not n, or some of a, b and e; --ignore-pbs makes such lines comments (glob)
  sbatch: error: script:2: #PBS: a quote is not closed; --ignore-pbs makes such lines comments
  [1]
  $ { sbatch -H --ignore-pbs script; SBATCH_IGNORE_PBS=1 sbatch -H script; lines $'#PBS -N "open\n#SBATCH --ignore-pbs'; sbatch -H script; } | grep -c Submitted
  3

Under 22.05 they are read only in a script without #SBATCH lines.

  $ sed -i 's/^SlurmCompatibility=.*/SlurmCompatibility=22.05/' "$SLURM_CONF"; scontrol -Q reconfigure
  $ asks $'#PBS -N pbs\n#SBATCH -J slurm' JobName; asks '#PBS -N pbs' JobName
  JobName=slurm
  JobName=pbs
