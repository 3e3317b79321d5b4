fixture: current-site-lua

  $ cat > "$WEFT_DIR/etc/job_submit.lua" <<'END'
  > function slurm_job_submit() return slurm.SUCCESS end
  > function slurm_job_modify(change, job, parts, uid)
  >     if job.name == "frozen" then
  >         slurm.log_user("job %d stays as it is (priority %u)", job.job_id, change.priority)
  >         return slurm.ESLURM_DISABLED
  >     end
  >     if change.time_limit ~= slurm.NO_VAL then change.time_limit = math.min(change.time_limit, 60) end
  >     if change.features == "" then change.features = nil end
  >     if change.nice ~= slurm.NO_VAL then change.nice = change.nice + 1 end
  >     if change.comment == "urgent" then
  >         change.nice, change.admin_comment, change.partition, change.ntasks_per_core = slurm.NICE_OFFSET - 5, "asked", job.partition, 1
  >     end
  >     return slurm.SUCCESS
  > end
  > END
  $ scontrol reconfigure &>/dev/null; scontrol update NodeName=n1 AvailableFeatures=fast; admin add account lab; enrol lab wefta
  $ held=$(sleeper_as wefta -H -t 10 -C fast); frozen=$(sleeper_as wefta -H -t 10 -J frozen); running=$(sleeper_as wefta -t 10); wait_state $running RUNNING

The script judges each job by itself. It sees a relative limit as the limit that would result.

  $ as_user wefta scontrol update JobId=$held,$frozen TimeLimit=+500 2>&1 | mask frozen; squeue -h -j $held,$frozen -S i -o %l | xargs
  scontrol: error: job <frozen> stays as it is (priority 4294967294)
  Requested operation is presently disabled for job <frozen>: refused by the site's job_submit.lua
  1:00:00 10:00

Several relative limits do not get a job past it, nor does naming the job several times.

  $ job=$(sleeper_as wefta -H -t 10); as_user wefta scontrol update JobId=$job TimeLimit=+30 TimeLimit=+30 TimeLimit=+30; squeue -h -j $job -o %l
  1:00:00
  $ as_user wefta scontrol update JobId=$job TimeLimit=10; as_user wefta scontrol update JobId=$job,$job,$job TimeLimit=+30; squeue -h -j $job -o %l
  40:00

It sees a text that is being cleared, and may take the setting back. It sees a release.

  $ as_user wefta scontrol update JobId=$held Features=; squeue -h -j $held -o %f
  fast
  $ as_user wefta scontrol release $frozen 2>&1 | head -1 | mask frozen; squeue -h -j $frozen -o %r
  scontrol: error: job <frozen> stays as it is (priority 4294967295)
  JobHeldUser

A value that the script has adjusted still needs the user's rights.

  $ as_user wefta scontrol update JobId=$running TimeLimit=500; as_user wefta scontrol update JobId=$running Nice=-100
  Access/permission denied for job *raise the time limit* (glob)
  Access/permission denied for job *negative nice* (glob)
  [1]

What it adds of its own accord does not. The user is told of a write that has no effect.

  $ as_user wefta scontrol update JobId=$running Comment=urgent; scontrol show job $running | fields Comment Nice AdminComment
  scontrol: job_submit.lua sets ntasks_per_core, which has no effect: this request cannot change it
  Comment=urgent Nice=-5 AdminComment=asked
  $ weft why $held | grep -o 'job_submit.*'
  job_submit.lua changed time_limit from 8:30:00 to 1:00:00, in an update
  job_submit.lua cleared features, in an update

The script does not see another user's try, and has no say in a cancellation.

  $ as_user weftb scontrol update JobId=$frozen Comment=x 2>&1 | grep -c stays; as_user wefta scancel $frozen; wait_gone $frozen
  0
