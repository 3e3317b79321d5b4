fixture: site-manneback

What accounts.conf declares is changed there. What it leaves open, sacctmgr may set.

  $ admin modify qos gpu set MaxJobsPU=5; admin delete account naps
  sacctmgr: error: MaxJobsPerUser of QOS gpu is declared at */accounts.conf:6; change it there, and run scontrol reconfigure (glob)
  sacctmgr: error: The account naps is declared at */accounts.conf:13; * (glob)
  [1]
  $ sacctmgr -i modify qos gpu set MaxSubmitPU=50 MaxTRESPU=mem=1024G; sacctmgr -nP show qos gpu format=Name,MaxJobsPU,MaxSubmitPU,MaxTRESPU
   Modifying QOS gpu MaxSubmitJobsPerUser=50 MaxTRESPerUser=mem=1024G
  gpu|2|50|mem=1T
  $ echo n | sacctmgr add account never; echo; sacctmgr -nP show account never
   Adding account never
  Would you like to commit changes? (N/y): sacctmgr: error: Changes Discarded
  
A site brings its tree from Slurm's dump, and its QOS from Slurm's table.

  $ printf 'Name|Priority|MaxWall|Classification|Flags\r\nlong|5|7-00:00:00|open|DenyOnLimit\r\n' > qos; sacctmgr -iQ load qos
  qos:2: warning: Classification is not supported, so it is skipped
  $ cat > slurm.cfg <<'END'
  > Cluster - 'old':Fairshare=1
  > Parent - 'root'
  > Account - 'lab':Description='the lab: east':Organization='uni':Fairshare=6:GrpTRES=cpu=9,gres/gpu:a100=2:MaxWallDurationPerJob=90:QOS='+long'
  > Parent - 'lab'
  > User - 'wefta':DefaultAccount='lab':Coordinator='lab':Fairshare=2147483647
  > END
  $ sacctmgr -iQ load slurm.cfg; sacctmgr -nP show assoc account=lab format=Account,User,Share,GrpTRES,MaxWall,QOS
  lab||6|cpu=9,gres/gpu:a100=2|01:30:00|interactive,long,normal,preemptible
  lab|wefta|parent||01:30:00|interactive,long,normal,preemptible
  $ echo "User - 'weftb':MaxJobs=many" >> slurm.cfg; sacctmgr -iQ load slurm.cfg
  sacctmgr: error: slurm.cfg:6: MaxJobs: *many* (glob)
  [1]

Weft's own dump brings back what was deleted.

  $ sacctmgr dump file=first; admin delete account lab; admin delete qos long; sacctmgr -iQ load first; sacctmgr dump file=second; diff first second

A clean load also takes away the accounts, users and values that the file lacks.

  $ admin add account upper; admin add account lower parent=upper; admin add user weftb account=lower,lab AdminLevel=operator DefaultAccount=lower
  $ admin modify account lab set MaxJobs=3 GrpTRES=mem=5; admin modify user wefta set AdminLevel=operator
  $ sacctmgr -iQ load first clean; sacctmgr dump file=second; diff first second
A coordinator keeps the users and the jobs of their account, within what the account has.

  $ as_user wefta sacctmgr -iQ add user weftb account=lab MaxJobs=1; j=$(sleeper_as weftb -A lab -H); other=$(sleeper_as weftb -A users -H)
  $ as_user wefta sacctmgr -iQ modify user weftb where account=lab set MaxWall=2-0; as_user wefta sacctmgr -iQ modify account lab set GrpCPUs=99
  *denied: a coordinator may not grant more than account lab has: its MaxWallDurationPerJob is lower (glob)
  *denied: only an operator, or a coordinator of the account above it, may change the account lab (glob)
  [1]
  $ admin delete user weftb account=lab; as_user wefta scontrol update JobId=$j StdOut=/tmp/theirs; as_user wefta scancel $other 2>/dev/null
  *Job(s) active, cancel job(s) before remove: job * of weftb has the account lab (glob)
  Access/permission denied* (glob)
  [1]
  $ as_user wefta scancel $j; squeue -h -o %a
  users

PrivateData hides others' jobs, usage and names from all but operators.

  $ echo PrivateData=jobs,usage,users >> "$SLURM_CONF"; scontrol reconfigure; mine=$(sleeper_as wefta -H)
  changed cluster: PrivateData (unset) -> jobs,usage,users
  $ as_user weftb squeue -h -o %u; as_user weftb sacct -anPX -o User | uniq; as_user weftb sacctmgr -nP show user format=User; as_user weftb sshare -anP -A root,naps -o Account,RawUsage
  weftb
  weftb
  weftb
  root|
   naps|
  $ as_user weftb scontrol show job $mine
  *Invalid job id specified (glob)
  [1]
  $ as_user weftb sacctmgr -iQ modify user weftb set AdminLevel=Operator
  *Access/permission denied* (glob)
  [1]
  $ admin modify user weftb set AdminLevel=Operator; as_user weftb squeue -h -S i -o %u; as_user weftb scontrol release $mine
  weftb
  wefta

An operator runs neither the cluster nor anything as another user.

  $ as_user weftb sacctmgr -iQ modify user weftb set AdminLevel=Admin; as_user weftb scontrol reconfigure; as_user weftb scontrol write batch_script $mine -
  *only an administrator may appoint or dismiss an administrator (glob)
  *only an administrator may reconfigure the cluster (glob)
  *Access/permission denied: the job belongs to another user (glob)
  [1]
