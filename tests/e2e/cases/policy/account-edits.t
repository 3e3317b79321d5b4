fixture: current-accounting

  $ show() { sacctmgr -nP show "$@" | xargs; }
  $ admin add account science Flags=UsersAreCoords; admin add account lab Parent=science; admin add account office; enrol lab wefta; enrol office weftb

With UsersAreCoords, an account's users coordinate it, and so do those of the accounts below.

  $ show account science,office format=account,flags; show account lab withcoord format=account,coordinators
  office|None science|UsersAreCoords
  lab|wefta
  $ as_user wefta sacctmgr -iQ add user guest Account=lab; as_user wefta sacctmgr -iQ add user guest Account=science
  sacctmgr: error: Access/permission denied* (glob)
  [1]

A coordinator cannot hand out the flag.

  $ admin add coordinator Names=weftb Accounts=office; as_user weftb sacctmgr -iQ add account desk Parent=office Flags=UsersAreCoords
  sacctmgr: error: *it lacks the flag UsersAreCoords (glob)
  [1]
  $ admin modify account science set Flags=NoUsersAreCoords; as_user wefta sacctmgr -iQ delete user guest Account=lab
  sacctmgr: error: Access/permission denied* (glob)
  [1]

A renamed user keeps their ids, limits and usage. Decay is turned off, or the usage could fall meanwhile.

  $ printf 'PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=NONE\n' >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ admin modify user guest set MaxJobs=3 RawUsage=600; before=$(show assoc user=guest format=id,account,maxjobs)
  $ sacctmgr -i modify user guest set NewName=host; [ "$(show assoc user=host format=id,account,maxjobs)" = "$before" ]; show user guest,host format=user; sshare -nP -u host -A lab -U -o RawUsage
   Modified users...
    guest
  host
  600
  $ sacctmgr -i modify user host set NewName=wefta
  sacctmgr: error: The name wefta is in use already
  [1]
  $ j=$(sleeper_as wefta -H); sacctmgr -i modify user wefta set NewName=other 2>&1 | mask j
  sacctmgr: error: Job(s) active, cancel job(s) before remove: job <j> of wefta has the account lab

A user's default account goes only with the last of their accounts.

  $ admin add user host Account=office; sacctmgr -i delete user host Account=lab
  sacctmgr: error: You can not remove the default account of a user: lab is that of host; set their DefaultAccount first
  [1]
  $ admin modify user host set DefaultAccount=office; admin delete user host Account=lab; admin delete user host Account=office

Its owner may correct how an ended job is recorded.

  $ scancel $j; as_user wefta sacctmgr -iQ modify job JobID=$j set DerivedExitCode=768; admin modify job JobID=$j set SystemComment=checked NewWCKey=grant
  $ sacct -nPX -j $j -o DerivedExitCode,SystemComment,WCKey; as_user wefta sacctmgr -iQ modify job JobID=$j set SystemComment=mine
  3:0|checked|grant
  sacctmgr: error: *only an administrator may set SystemComment (glob)
  [1]

The commands for Slurm's accounting daemon say what takes their place.

  $ sacctmgr rollup; sacctmgr -P show assoc user=root wolimits; sacctmgr shutdown
  sacctmgr: warning: rollup has no effect: reports are made from the records themselves
  Cluster|Account|User|Partition
  tiny|root|root|
  sacctmgr: error: shutdown is not supported: accounting is part of the controller, which scontrol shutdown stops
  [1]
