fixture: current-site-lua

This script runs the Lua in the job's comment.

  $ cat > "$WEFT_DIR/etc/job_submit.lua" <<'END'
  > function slurm_job_submit(job, parts, uid)
  >     local function show(names)
  >         local words = {}
  >         for name in names:gmatch("%S+") do words[#words + 1] = name .. "=" .. tostring(job[name]) end
  >         slurm.log_user("%s", table.concat(words, " "))
  >     end
  >     local code = job.comment or ""
  >     load("local job, parts, uid, show = ...; " .. code, "=comment")(job, parts, uid, show)
  >     return slurm.SUCCESS
  > end
  > function slurm_job_modify() return slurm.SUCCESS end
  > END
  $ scontrol reconfigure &>/dev/null; admin add account lab; enrol lab wefta; printf '#!/bin/sh\necho "$SITE/$GONE"\n' > job.sh
  $ run() { as_user wefta sbatch --parsable --comment "$@" job.sh a b; }; said() { run "$1" -H "${@:2}" 2>&1 >/dev/null | sed 's/^sbatch: //'; }

Fields read as they do in Slurm 24.11.

  $ said 'show("name partition time_limit min_nodes cpus_per_task min_cpus shared nice argc min_mem_per_node default_account default_qos user_name")'
  name=job.sh partition=nil time_limit=4294967294 min_nodes=4294967294 cpus_per_task=65534 min_cpus=1 shared=65534 nice=4294967294 argc=3 min_mem_per_node=nil default_account=lab default_qos=normal user_name=wefta
  $ said 'show("gres min_cpus min_mem_per_cpu shared nice priority mail_type tres_per_task")' -p gpu -n2 -c2 --mem-per-cpu=10 --gres=gpu:a100:1 --exclusive --nice=5 --mail-type=all
  gres=gres/gpu:a100:1 min_cpus=4 min_mem_per_cpu=10 shared=0 nice=2147483653 priority=0 mail_type=1295 tres_per_task=cpu=2
  $ said 'show("tres_per_job mem_per_tres cpus_per_tres"); slurm.log_user("%s %d %d %d", job.argv[2], parts.short.max_time, parts.main.flag_default, slurm.time_str2mins("1-0"))' -p gpu -G2 --mem-per-gpu=5 --cpus-per-gpu=1
  tres_per_job=gres/gpu:2 mem_per_tres=gres/gpu:5 cpus_per_tres=gres/gpu:1
  b 30 1 1440
  $ scontrol create reservation=course users=root nodes=n3 start=now+1hour duration=5 >/dev/null
  $ said 'local n = 0; for _, each in pairs(slurm.jobs) do n = n + (each.user_id == uid and 1 or 0) end; slurm.log_user("%d %s", n, slurm.reservations.course.node_list)'
  3 n3
  $ said 'show("shared"); job.shared = nil; show("shared")' --exclusive=user
  shared=2
  shared=65534
  $ scontrol show job $(run 'job.shared = 2' -H) | fields OverSubscribe
  OverSubscribe=USER
  $ said 'show("reboot req_switch wait4switch container"); job.reboot = 0; job.wait4switch = 5; show("reboot wait4switch"); job.container = nil' --reboot --switches=2@1:30 --container=/bundle | sed 's/.*has failed: //'
  error: reboot=1 req_switch=2 wait4switch=90 container=/bundle
  error: reboot=65534 wait4switch=5
  comment:1: job_desc.container: it is read-only

A will-run test shows the script too.

  $ said 'slurm.log_user(job.script:match("echo"))' --test-only | head -1
  echo

The script may set what the user may not, and weft why says what it has changed.

  $ j=$(run 'job.nice = slurm.NICE_OFFSET - 7; job.admin_comment = "seen"; job.priority = 0; job.time_limit = 90; job.min_mem_per_node = 100; job.gres = "gres/gpu=2"; job.partition = "gpu"; job.wckey = nil; job.max_cpus = 5' -t 5 --mem-per-cpu=5 --wckey=old)
  $ scontrol show job $j | fields Nice AdminComment Reason TimeLimit MinMemoryNode TresPerNode
  Nice=-7 AdminComment=seen Reason=JobHeldUser TimeLimit=01:30:00 MinMemoryNode=100M TresPerNode=gres?gpu:2 (glob)
  $ weft why $j | sed -n '/rules/,$p'
    rules    job_submit.lua set admin_comment to seen
             job_submit.lua set min_mem_per_node to 100
             job_submit.lua set nice to -7
             job_submit.lua set partition to gpu
             job_submit.lua set priority to 0
             job_submit.lua changed time_limit from 5:00 to 1:30:00
             job_submit.lua set tres_per_node to gres/gpu:2
             job_submit.lua cleared wckey, which was old
    warning  job_submit.lua sets max_cpus, which has no effect: Weft has no use for it

That gives the user no rights of their own.

  $ said 'job.nice = job.nice + 1' --nice=-100
  error: Batch job submission failed: Access/permission denied: *negative nice* (glob)

It may change the environment and the script.

  $ j=$(GONE=here run 'job.environment.SITE = job.environment.GONE; job.environment.GONE = nil; job.script = job.script .. "echo added"'); wait_gone $j; cat slurm-$j.out
  here/
  added

A job may grow by retries only as far as the script allows.

  $ said 'show("retry_max_mem retry_max_time")' -t 5 --mem=10 --retry-mem=2 --retry-time=2:90
  error: retry_max_mem=4294967295 retry_max_time=90
  error: Batch job submission failed: Access/permission denied: the site's job_submit.lua does not allow --retry-mem (it has not set job_desc.allow_retry)
  $ j=$(run 'job.allow_retry = 1; job.retry_max_mem = math.min(job.retry_max_mem, 30); job.retry_max_time = nil' -H -t 5 --mem=10 --retry-mem=2 --retry-time=2:90); weft why $j | grep -o 'job_submit.*'
  job_submit.lua changed retry_max_mem from UNLIMITED to 30
  job_submit.lua cleared retry_max_time, which was 90
  $ said 'job.retry_max_time = 60; show("retry_max_time")'
  retry_max_time=4294967294

A write that cannot be honoured refuses the job.

  $ for code in 'job.burst_buffer = "x"' 'job.user_id = 0' 'job.num_tasks = "many"' 'job.qos = {}' 'parts.main.max_time = 1'; do said "$code" | sed 's/.*has failed: //'; done
  comment:1: job_desc.burst_buffer: Weft cannot run a job with this field set
  comment:1: job_desc.user_id: it is read-only
  comment:1: job_desc.num_tasks: ?many? is not a number (glob)
  comment:1: qos cannot be set to a table
  comment:1: max_time is read-only
  $ said 'job.min_nodes = 3' -N1
  error: Batch job submission failed: Node count specification invalid: after job_submit.lua, min_nodes is 3 and max_nodes is 1

Under 22.05, generic resources have that release's form.

  $ sed -i /SlurmCompatibility/d "$SLURM_CONF"; scontrol reconfigure &>/dev/null; said 'show("gres tres_per_task")' -p gpu -c2 --gpus-per-node=1
  gres=gres:gpu:1 tres_per_task=nil
