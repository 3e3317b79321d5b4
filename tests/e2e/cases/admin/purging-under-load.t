fixture: tiny

  $ configure() { printf '%s\n' "$@" >> "$SLURM_CONF"; scontrol reconfigure &> /dev/null; }
  $ rows() { python3 -c 'import sqlite3, sys; db = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True); print(*(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in sys.argv[2:]))' "$WEFT_DIR/state/weft.db" "$@"; }
  $ job() { env -i SLURM_CONF="$SLURM_CONF" PATH="$PATH" TOKEN=shared sbatch --parsable -o out "$@" --wrap 'srun printenv TOKEN'; }

Submissions do no work for purges. The first purge catches up on more of them than fit in one commit, and so keeps what the
last of them shares with the others.

  $ for n in {1..600}; do job -H -J old; done > /dev/null; last=$(job -H); scancel -n old; rows submissions contents content_uses
  601 2 0
  $ configure PurgeJobAfter=1second; wait_output 'rows submissions contents content_uses' '1 2 2'
  $ scontrol release $last; wait_output 'rows runs submissions contents content_uses' '0 0 0 0'; cat out
  shared

Jobs that end while a purge is under way lose no script or step to it.

  $ configure Archive{Jobs,Steps,JobScript}=yes; for n in {1..40}; do job; done > /dev/null; wait_output 'rows runs' 0
  $ for file in "$WEFT_DIR"/state/archive/*.db; do weft archive $file; done | python3 -c 'import json, sys; records = [json.loads(line) for line in sys.stdin]; print(sum("script" in each for each in records), sum(step["step"]["name"] == "printenv" for each in records if "job" in each for step in each["job"]["steps"]))'
  40 40
