fixture: site-rocs

A second terminal can join a job, inside its limits.

  $ job=$(sleeper_as wefta --gpus-per-node=a100:1 --cpus-per-gpu=4 --mem-per-gpu=100)
  $ screen() { tmux -S "$SCRATCH/cwd/tmux" "$@"; }; shows() { wait_for "screen capture-pane -p | grep -E '$1'" || screen capture-pane -p; }
  $ screen new-session -d -x 100 -y 30 "setpriv --reuid wefta --regid wefta --init-groups srun --jobid=$job --overlap --pty bash --norc; echo left \$?; read"
  $ shows 'bash.*\$'; screen send-keys 'echo $(id -un) $CUDA_VISIBLE_DEVICES $(stty size) $(grep -c $SLURM_JOB_ID.0@ /proc/self/cgroup)' Enter; shows '^wefta 0 30 100 [1-9]'

The window's size follows, and the shell has job control.

  $ screen resize-window -x 90 -y 20; wait_for "screen send-keys 'stty size' Enter; screen capture-pane -p | grep '^20 90'"
  $ screen send-keys 'sh -c "touch asleep; exec sleep 600"' Enter; await asleep; screen send-keys C-z; shows Stopped
  $ screen send-keys 'kill -9 %1; disown; exit 4' Enter; shows '^left 4'; screen kill-server

An allocation whose salloc has been silent for InactiveLimit is revoked.

  $ echo InactiveLimit=7 >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ salloc -Q -J busy await go & busy=$!; salloc -J silent sh -c 'touch ready; exec sleep 600' 2>messages & await ready; kill -STOP $!
  $ wait_output 'squeue -h -t all -n silent -o "%T %r"' 'TIMEOUT InactiveLimit'; squeue -h -n busy -o %T; kill -CONT $!; touch go; wait 2>/dev/null; grep -c revoked messages
  RUNNING
  1

A bare --immediate does not speak of queueing.

  $ for command in srun salloc; do $command -I --begin=now+1hour true 2>&1 | grep -v 'would wait'; done
  [1]
