fixture: tiny

Without root, a cluster runs its user's jobs, and says what it cannot enforce.

  $ mkdir programs; cp "$(dirname "$(readlink "$WEFT_DIR/bin/weft-admin")")"/weft* programs; chmod -R a+rX programs
  $ as_user wefta programs/weft up --config "$SLURM_CONF" --dir mine | grep -e root -e 'enforce memory' -e 'use it'; . mine/env
  It was not started by root, so it serves only you.
  It cannot enforce memory limits, since no memory cgroup can be made.
  To use it: . '*/mine/env' (glob)
  $ trap 'as_user wefta weft down; finish &>/dev/null' EXIT
  $ as_user wefta sbatch -Q -W -o out --wrap 'id -un; setsid sh -c "sleep 600 & echo \$! > pid"'; cat out; kill -0 $(cat pid) 2>/dev/null
  wefta
  [1]
  $ as_user weftb squeue
  *weft.sock: Permission denied (glob)
  [1]
