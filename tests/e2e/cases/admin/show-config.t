fixture: tiny

Tools read one key at a time.

  $ key() { local k; for k; do scontrol show config "$k" | sed 's/ *= /=/'; done; }

Under 22.05 a key is shown as it was typed, and one that was not has its default.

  $ echo PrivateData=Users,jobs SlurmdTimeout=90 AccountingStoragePass=sesame >> "$SLURM_CONF"; scontrol reconfigure &>/dev/null
  $ key SLURM_VERSION SlurmCompatibility SelectTypeParameters PrivateData SlurmdTimeout ResumeTimeout Prolog SlurmUser; sinfo --version
  SLURM_VERSION=22.05.8
  SlurmCompatibility=22.05
  SelectTypeParameters=CR_Core_Memory
  PrivateData=Users,jobs
  SlurmdTimeout=90
  ResumeTimeout=60 sec
  Prolog=(null)
  SlurmUser=root(0)
  slurm 22.05.8 (Weft *) (glob)
  $ scontrol show config | grep -c sesame
  0
  [1]

Under 24.11 each has Slurm's form, and every command gives the version in two words.

  $ echo SlurmCompatibility=24.11 >> "$SLURM_CONF"; scontrol reconfigure &>/dev/null; key SelectTypeParameters PrivateData SlurmdTimeout
  SelectTypeParameters=CR_CORE_MEMORY
  PrivateData=jobs,users
  SlurmdTimeout=90 sec
  $ for command in "$WEFT_DIR"/bin/s*; do "$command" --version; done | sort -u
  slurm 24.11.5
  $ echo SlurmCompatibility=23.02 >> "$SLURM_CONF"; weft check "$SLURM_CONF" 2>&1 | grep -o 'error: .*'
  error: SlurmCompatibility: ?23.02? is not one of 22.05, 24.11* (glob)
