fixture: tiny

AllocNodes goes by the host that a call comes from, whatever name the caller gives it.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl login n1' 'PartitionName=front Nodes=n1 AllocNodes=login'; start ctl; enlist login n1
  $ user_on login srun -Q -p front printenv SLURM_JOB_PARTITION
  front
  $ on ctl sbatch -p front --wrap true
  sbatch: error: Batch job submission failed: Access/permission denied: partition front takes jobs only from login (AllocNodes), and this host is 'ctl'
  [1]
  $ on ctl unshare --uts sh -c 'hostname login; sbatch -p front --wrap true' 2>&1 | grep -o 'this host is.*'
  this host is 'ctl'
  $ on ctl scontrol update PartitionName=front AllocNodes=ctl,login; on ctl scontrol show partition front | fields AllocNodes
  AllocNodes=ctl,login
  $ on ctl sbatch -Q -H -p front --wrap true
