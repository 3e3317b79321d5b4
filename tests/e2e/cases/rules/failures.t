fixture: current-site-lua

A script that goes wrong refuses that one job, and says how. `calls` shows whether its globals have lasted.

  $ printf '%s\n' LuaTimeLimit=3 LuaMemoryLimit=32M >> "$SLURM_CONF"; controller=$(cat "$WEFT_DIR/pids/weftctld")
  $ cat > "$WEFT_DIR/etc/job_submit.lua" <<'END'
  > local faults = {
  >     index = function(job) return job.comment.missing end,
  >     exit = function() os.exit(0) end,
  >     loop = function() while true do pcall(function() while true do end end) end end,
  >     grow = function() local all = {} while true do all[#all + 1] = ("x"):rep(100000) .. #all end end,
  >     block = function(job) io.popen("echo $$ > " .. job.work_dir .. "/child; exec sleep 600"):read("a") end,
  >     crash = function() os.execute("kill -SEGV $PPID") end,
  >     chatter = function() for i = 1, 5000 do slurm.log_user("line %d, 100%", i) end return slurm.ESLURM_OF_A_LATER_RELEASE end,
  >     ask = function() slurm.log_user("%s", io.popen("sinfo -h -p gpu -o %N"):read("a")) return 0 end,
  > }
  > function slurm_job_submit(job)
  >     calls = (calls or 0) + 1
  >     job.comment = job.name == "count" and calls or nil
  >     return (faults[job.name] or function() return slurm.SUCCESS end)(job)
  > end
  > function slurm_job_modify() return slurm.SUCCESS end
  > END
  $ scontrol reconfigure &>/dev/null; try() { sleeper -H -J "$1" 2>&1 | sed 's/.*job_submit.lua has failed: //'; }; count() { squeue -h -j $(sleeper -H -J count) -o %k; }
  $ sleeper -J index
  sbatch: error: Batch job submission failed: Unspecified error: the site's job_submit.lua has failed: job_submit.lua:2: attempt to index a nil value (field 'comment')
  [1]
  $ try exit; count
  job_submit.lua:3: a script may not call os.exit; it returns slurm.ERROR to refuse a job
  3
  $ try loop; count
  it did not finish within LuaTimeLimit, which is 3 seconds
  1
  $ try grow; try crash; count
  it needs more memory than LuaMemoryLimit, which is 32M
  its process was killed by signal 11
  1

Other calls are served while the script blocks. The program that it waits for is killed with it.

  $ j=$(sleeper -H); try block > blocked & wait_for '[ -s child ]'; as_user wefta sinfo -h -p gpu -o %D; scancel $j; wait_gone $j; cat blocked; wait $!; cat blocked
  1
  it did not finish within LuaTimeLimit, which is 3 seconds
  $ wait_for "! ps -o stat= -p $(cat child) | grep -qv Z"

A flood of messages is cut short, and an error that Weft has no constant for still refuses.

  $ sleeper -J chatter 2> said; sed -n '1p;$p' said; (( $(wc -l < said) < 200 ))
  sbatch: error: line %d, 100% 1
  sbatch: error: Batch job submission failed: Unspecified error: refused by the site's job_submit.lua

A script may query the cluster. A worker that is killed between two calls costs no job.

  $ sleeper -Q -H -J ask >/dev/null; sleeper -H -J ask >/dev/null
  sbatch: g1
  $ worker=$(pgrep -P $controller weft-lua); kill -9 $worker; wait_for "! ps -o stat= -p $worker | grep -qv Z"; count
  1
  $ squeue -h -o %j | sort -u | xargs; [ $controller = $(cat "$WEFT_DIR/pids/weftctld") ]; grep -c 'new job of root: lua: slurm_job_submit has failed' "$WEFT_DIR"/log/weftctld*
  ask count
  6
