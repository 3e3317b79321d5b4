fixture: tiny

Only the leader's host has the site's scripts at first.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login n1' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379 JobSubmitPlugins=lua CliFilterPlugins=lua SlurmCompatibility=24.11
  $ echo 'function slurm_job_submit(job) job.comment = job.comment .. "+sesame" slurm.log_user("hello") return job.name == "bad" and -1 or 0 end function slurm_job_modify() return 0 end' > "$SCRATCH/ctl/job_submit.lua"
  $ echo 'function slurm_cli_pre_submit(options) options.comment = "first" return 0 end' > "$SCRATCH/ctl/cli_filter.lua"
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ start etcd ctl; wait_for sinfo; start standby; enlist login n1; wait_for 'logged standby "standing by for ctl"'
  $ comment() { on login squeue -h -j $(user_on login sbatch --parsable -Q -H --wrap true) -o %k; }

Both apply on a login host, whose user gets the messages. No host is sent job_submit.lua.

  $ comment; user_on login sbatch -J bad --wrap true; user_on login srun --version
  first+sesame
  sbatch: error: hello
  sbatch: error: Batch job submission failed: Unspecified error: refused by the site's job_submit.lua
  slurm 24.11.5
  $ sed -i s/first/second/ "$SCRATCH/ctl/cli_filter.lua"; scontrol reconfigure &>/dev/null; wait_for 'grep second "$SCRATCH/login/host/etc/cli_filter.lua"'; comment
  second+sesame
  $ grep -rl 'job.comment' "$SCRATCH"/{login,n1}/host
  [1]

The standby enforces the stored script once it leads.

  $ murder ctl; wait_for 'logged standby "listening on"'; comment
  second+sesame
