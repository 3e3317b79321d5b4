fixture: current-site-filter

This script runs the Lua in the variables DEFAULTS, BEFORE and AFTER.

  $ echo LuaTimeLimit=3 >> "$SLURM_CONF"; cat > "$WEFT_DIR/etc/cli_filter.lua" <<'END'
  > local function run(name, ...) return load("local o, job, step = ...; " .. (os.getenv(name) or ""), "=" .. name)(...) or 0 end
  > function slurm_cli_setup_defaults(options) return run("DEFAULTS", options) end
  > function slurm_cli_pre_submit(options) return run("BEFORE", options) end
  > function slurm_cli_post_submit(offset, job, step) return run("AFTER", offset, job, step) end
  > END

Options read in Slurm's forms.

  $ BEFORE='print(o.time, o.mem, o.hold, o.exclusive, o.nodes, o.partition, o.type)' sbatch -Q -H -t 70 --mem=2048 --wrap true | xargs
  01:10:00 2G set unset 1-0 nil sbatch
  $ BEFORE='print(slurm.json_cli_options(o))' AFTER='print(job, step)' srun -J x -n1 echo ran | xargs -d '\n' -n1 | tr '\t' ' '
  {"argv":["echo","ran"],"job-name":"x","ntasks":"1"}
  70002 0
  ran

A default gives way to the user's option of another kind, and the script's last word replaces it.

  $ memory() { scontrol show job $(sleeper -H "$@") | grep -o 'MinMemory[^ ]*'; }
  $ DEFAULTS='o.mem = 100' memory; DEFAULTS='o.mem = 100' memory --mem-per-cpu=20; BEFORE='o.mem = 100' memory --mem-per-cpu=20
  MinMemoryNode=100M
  MinMemoryCPU=20M
  MinMemoryNode=100M

The script works in the user's directory, as the user.

  $ BEFORE='io.open("note", "w"):write("unflushed")' sleeper_as wefta -H >/dev/null; stat -c %U note; cat note; echo
  wefta
  unflushed

A failure submits nothing.

  $ scancel -u root; scancel -u wefta; for code in 'o.time = "soon"' 'o.bb = "x"' 'os.exit(0)' 'while true do end'; do BEFORE=$code sleeper 2>&1 | sed 's/.*has failed: //'; done
  BEFORE:1: Invalid --time specification: * (glob)
  BEFORE:1: --bb is not supported: there are no burst buffers
  BEFORE:1: a script may not call os.exit; it returns slurm.ERROR to refuse a job
  it did not finish within LuaTimeLimit, which is 3 seconds
  $ for command in srun salloc; do DEFAULTS='return slurm.ERROR' $command true; echo $?; done; squeue -h | wc -l
  srun: error: cli_filter plugin terminated with error
  1
  salloc: error: cli_filter plugin terminated with error
  1
  0

A failure after the submission must not make a caller submit again.

  $ AFTER='error("too late")' sleeper -H
  \d+ (re)
  sbatch: warning: after the submission: *AFTER:1: too late (glob)

Without the key, or without --hooks, the script is not run.

  $ export BEFORE='return slurm.ERROR'; kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up &>/dev/null; sleeper -H >/dev/null
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up --hooks &>/dev/null; sleeper -H 2>/dev/null
  [1]
  $ sed -i /CliFilterPlugins/d "$SLURM_CONF"; sleeper -H >/dev/null
