fixture: current-site-lua

A rule sees an update under whichever key the user has given it.

  $ cat > "$WEFT_DIR/etc/job_submit.lua" <<'END'
  > function slurm_job_submit() return slurm.SUCCESS end
  > local fields = {"cores_per_socket", "cpus_per_task", "cpus_per_tres", "extra", "mail_type", "mem_per_tres", "min_cpus", "min_mem_per_node", "ntasks_per_socket",
  >     "num_tasks", "req_switch", "shared", "sockets_per_node", "threads_per_core", "time_min", "tres_bind", "tres_per_job",
  >     "tres_per_node", "tres_per_socket", "tres_per_task", "wait4switch"}
  > function slurm_job_modify(change, job)
  >     if job.name == "capped" then
  >         for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_task"}) do
  >             if (change[field] or ""):find("gpu") then change[field] = "gres/gpu:1" end
  >         end
  >         if change.cpus_per_task ~= slurm.NO_VAL16 then change.cpus_per_task = nil end
  >         if change.time_min ~= slurm.NO_VAL then change.time_min = 2 end
  >         if change.min_mem_per_node then change.min_mem_per_node = nil end
  >         if change.comment == "whole" then change.shared = 0 end
  >         return slurm.SUCCESS
  >     end
  >     local seen = {}
  >     for _, field in ipairs(fields) do
  >         local value = change[field]
  >         if value and value ~= slurm.NO_VAL and value ~= slurm.NO_VAL16 then seen[#seen + 1] = field .. "=" .. value end
  >     end
  >     slurm.log_user("saw %s", table.concat(seen, " "))
  >     return slurm.ERROR
  > end
  > END
  $ scontrol reconfigure &>/dev/null; admin add account lab; enrol lab wefta; j=$(sleeper_as wefta -H -n2 -c2 -t 10)
  $ seen() { for setting; do as_user wefta scontrol update JobId=$j $setting 2>&1 | sed -n 's/.*saw //p'; done; }
  $ seen Gres=gpu:2 TresPerNode=gres/gpu:2 GPUsPerNode=2 'GPUsPerNode=2 Gres=tape:1' GPUs=a100:2 TresPerJob=gres/gpu=2 TresPerSocket=gres/gpu:1 \
  >   GPUsPerTask=1 TresPerTask=cpu=3,gres/gpu=1 CpusPerTres=gres/gpu:2 MemPerTres=gres/gpu:1G TresBind=gres/gpu:closest NumCPUs=8 TimeMin=5 Exclusive=yes \
  >   'SocketsPerNode=1 CoresPerSocket=2 ThreadsPerCore=1 TasksPerSocket=2' Switches=1@2 MailType=end Extra=note
  tres_per_node=gres/gpu:2
  tres_per_node=gres/gpu:2
  tres_per_node=gres/gpu:2
  tres_per_node=gres/tape:1,gres/gpu:2
  tres_per_job=gres/gpu:a100:2
  tres_per_job=gres/gpu:2
  tres_per_socket=gres/gpu:1
  tres_per_task=gres/gpu=1
  cpus_per_task=3 tres_per_task=cpu=3,gres/gpu=1
  cpus_per_tres=gres/gpu:2
  mem_per_tres=gres/gpu:1024
  tres_bind=gres/gpu:closest
  min_cpus=8 num_tasks=4
  time_min=5
  shared=0
  cores_per_socket=2 ntasks_per_socket=2 sockets_per_node=1 threads_per_core=1
  req_switch=1 wait4switch=120
  mail_type=2
  extra=note

Of several keys for one thing it sees the one that counts, and it sees what is cleared.

  $ seen 'MinMemoryGPU=100 MinMemoryNode=3000' 'NumCPUs=4 NumCPUs=8' 'GPUsPerNode=1 TresPerNode=' 'Exclusive=yes OverSubscribe=yes' 'OverSubscribe=yes Exclusive=yes'
  min_mem_per_node=3000
  min_cpus=8 num_tasks=4
  tres_per_node=
  shared=1
  shared=0
  $ seen 'GPUs= GPUsPerNode= GPUsPerTask= CpusPerTres= MemPerTres=' 'Exclusive=no TimeMin=0 CPUsPerTask=0 NumTasks=0'
  cpus_per_tres= mem_per_tres= tres_per_job= tres_per_node= tres_per_task=
  cpus_per_task=0 num_tasks=0 shared=1 time_min=0

What the rule puts in its place is what the job gets.

  $ capped() { j=$(sleeper_as wefta -H -J capped -p gpu -n1 -t 10); as_user wefta scontrol update JobId=$j $1; scontrol show job $j | fields "${@:2}"; }
  $ capped TresPerJob=gres/gpu:2 TresPerJob; capped TresPerNode=gres/gpu:2 TresPerNode; capped GPUsPerNode=2 TresPerNode
  TresPerJob=gres/gpu:1
  TresPerNode=gres/gpu:1
  TresPerNode=gres/gpu:1
  $ capped TresPerTask=cpu=3,gres/gpu=2 TresPerTask NumCPUs; capped NumCPUs=4 NumCPUs; capped TimeMin=5 TimeMin
  TresPerTask=gres/gpu=1 NumCPUs=1
  NumCPUs=1
  TimeMin=00:02:00
  $ capped 'MinMemoryGPU=100 MinMemoryNode=3000' MinMemoryCPU; capped Comment=whole OverSubscribe
  MinMemoryCPU=500M
  OverSubscribe=NO
