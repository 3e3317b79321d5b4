fixture: current-site

`scontrol show assoc_mgr` counts the jobs that gain priority with age, and shows a Relative limit as the count that it stands for.

  $ admin add qos half Flags=Relative GrpTRES=cpu=50 MaxJobsAccruePerUser=1; admin add account lab GrpWall=90 GrpTRESMins=license/solver=60; admin add account other
  $ enrol lab wefta QOS=half; enrol other weftb QOS=half
  $ a=$(sleeper_as wefta -N2 -n8); wait_state $a RUNNING; sleeper_as wefta --array=1-3 >/dev/null; sleeper_as weftb -H >/dev/null
  $ scontrol show assoc_mgr flags=qos qos=half users=wefta accounts=lab | grep -vE 'Mins|PJ=|PN=|Usage'
  Current Association Manager state
  
  QOS Records
  
  QOS=half(2)
      GrpJobs=N(1) GrpJobsAccrue=N(1) GrpSubmitJobs=N(5) GrpWall=N(0.00)
      GrpTRES=cpu=8(8),mem=N(4000),node=N(2),billing=N(8),gres/gpu=N(0)
      MinPrioThresh=
      PreemptMode=OFF
      Priority=0
      Account Limits
        lab
          MaxJobsPA=N(1) MaxJobsAccruePA=N(1) MaxSubmitJobsPA=N(4)
          MaxTRESPA=cpu=N(8),mem=N(4000),node=N(2),billing=N(8),gres/gpu=N(0)
      User Limits
        wefta\(\d+\) (re)
          MaxJobsPU=N(1) MaxJobsAccruePU=1(1) MaxSubmitJobsPU=N(4)
          MaxTRESPU=cpu=N(8),mem=N(4000),node=N(2),billing=N(8),gres/gpu=N(0)
  $ scontrol -o show assoc_mgr flags=assoc accounts=lab | grep 'UserName= ' | fields Lineage GrpWall GrpTRESMins
  Lineage=/lab/ GrpWall=90(0.00) GrpTRESMins=cpu=N(0),mem=N(0),node=N(0),billing=N(0),gres/gpu=N(0),license/solver=60(0)

Under PrivateData a user sees only their own accounts and their own part of a QOS.

  $ seen() { as_user $1 scontrol show assoc_mgr flags=assoc,qos | grep -oE 'weft[ab]|lab|other' | sort -u | paste -sd ' '; }
  $ seen weftb
  lab other wefta weftb
  $ cp "$SLURM_CONF" open.conf
  $ for kind in usage jobs users,accounts; do { cat open.conf; echo PrivateData=$kind; } >"$SLURM_CONF"; scontrol -Q reconfigure; seen weftb; done
  other weftb
  other weftb
  other weftb
  $ seen root
  lab other wefta weftb

Words that it does not know are refused.

  $ scontrol show assoc_mgr flags=jobs
  invalid flag 'jobs', valid options are 'Assoc, QOS, and/or Users'
  [1]
  $ scontrol show assoc_mgr partition=main
  Invalid option 'partition': give each of users=, accounts=, qos= and flags= at most once
  [1]
