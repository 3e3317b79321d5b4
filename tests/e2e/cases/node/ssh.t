fixture: site-rosa

pam_weft.so refuses a user who has no job on the node. Root is let in, and joins no job.

  $ . "$REPOSITORY/tests/e2e/node.sh"; . "$REPOSITORY/tests/e2e/sshd.sh"
  $ weft down; with_gpus weft up --hooks > /dev/null; start_sshd with_gpus
  $ where='echo "job [$SLURM_JOB_ID] in" $(grep -o "[0-9.]*@.*" /proc/self/cgroup | cut -d@ -f2 | sort -u)'
  $ masked() { sed "s/\[$job\]/[<job>]/"; }; ssh_as wefta "$where"; ssh_as root "$where"
  Access denied by pam_weft: you have no active jobs on this node
  job [] in

A session joins its user's job, and can open only that job's GPUs. The other two files are not in gres.conf. This job
has no extern step, so the session is beside its script.

  $ other=$(sleeper -p multi_gpu -w icsnode41 --gres=gpu:1); wait_state $other RUNNING
  $ submit() { job=$(sleeper_as wefta -p multi_gpu "$@"); wait_state $job RUNNING; }; submit -w icsnode41 --gres=gpu:1 --mem=200
  $ ssh_as wefta "$where; echo \$CUDA_VISIBLE_DEVICES; $SCRATCH/bin/opens" | masked; ssh_as weftb true; ssh_as wefta -tt 'test -t 0 && echo terminal'
  job [<job>] in icsnode41/batch
  0
  opens nvidia1 nvidia2 nvidia3
  Access denied by pam_weft: you have no active jobs on this node
  terminal

It has the job's memory limit, and srun in it starts a step of the job.

  $ ssh_as wefta 'head -c 400M /dev/zero | tail > /dev/null; echo $?' | grep -v Killed; ssh_as wefta "$WEFT_DIR/bin/srun sh -c 'echo [\$SLURM_JOB_ID] \$SLURM_STEP_ID'" | masked
  137
  [<job>] 0

The session ends with the job, and so does a daemon that it has left behind.

  $ dead() { ! ps -o stat= -p $1 | grep -qv Z; }
  $ stay() { rm -f shell daemon; ssh_as wefta 'setsid sleep 600 > /dev/null 2>&1 & echo $! > daemon; echo $$ > shell; exec sleep 600' > /dev/null & wait_for '[ -s shell ]'; }
  $ ended() { wait_for "dead $(cat shell) && dead $(cat daemon)"; }
  $ stay; scancel $job; ended; wait_gone $job; ssh_as wefta true
  Access denied by pam_weft: you have no active jobs on this node

A job on several nodes takes sessions where it runs nothing, too. They need neither the agent nor the controller.

  $ submit -w 'icsnode[41-42]' -N2 --gres=gpu:1; pam_options nodename=icsnode42; wait_for "[ -e $WEFT_DIR/spool/$job.0.extern ]"
  $ end_agent KILL; controller=$(cat "$WEFT_DIR/pids/weftctld"); kill -KILL $controller; wait_for "dead $controller"
  $ ssh_as wefta "$where; $SCRATCH/bin/opens" | masked; stay; with_gpus weft up --hooks > /dev/null; wait_for "srun --jobid=$job true"
  job [<job>] in icsnode42/extern
  opens nvidia0 nvidia2 nvidia3
  $ pam_options nodename=icsnode05; ssh_as wefta true; pam_options nodename=icsnode42
  Access denied by pam_weft: you have no active jobs on this node

A suspended job's sessions are frozen, and it takes no new ones.

  $ frozen() { cgroup_roots | while read root; do cat $root/$job.0@icsnode42/extern/{cgroup.events,freezer.state}; done 2>/dev/null | grep -cE 'frozen 1|FROZEN'; }
  $ scontrol suspend $job; wait_output frozen 1; ssh_as wefta true; scontrol resume $job; wait_output frozen 0; ssh_as wefta echo back
  Access denied by pam_weft: your jobs on this node are suspended
  back
  $ scancel $job; ended; wait_gone $job

With PrologFlags=Contain it is the same. A session shares the job's scratch space and /dev/shm, and is gone before the
Epilog has finished.

  $ printf '%s\n' '#!/bin/sh' "[ \$SLURM_JOB_USER = root ] || $SCRATCH/bin/await $PWD/tidy" > epilog; chmod +x epilog; pam_options
  $ configure "\$a PrologFlags=Contain PrivateShm=YES ScratchDir=$SCRATCH/local ScratchMount=/joblocal Epilog=$PWD/epilog"; weft check "$SLURM_CONF" 2>&1 | grep -c Contain
  0
  [1]
  $ job=$(as_user wefta sbatch --parsable -p multi_gpu -w icsnode41 --gres=gpu:1 --wrap 'echo scratch > $TMPDIR/a; echo shm > /dev/shm/weft-case; touch made; exec sleep 600'); await made
  $ ssh_as wefta "$where; echo \$TMPDIR; cat /joblocal/a /dev/shm/weft-case; $SCRATCH/bin/opens" | masked
  job [<job>] in icsnode41/extern
  /joblocal
  scratch
  shm
  opens nvidia1 nvidia2 nvidia3
  $ pam_options join_container=false; ssh_as wefta "$where; echo [\$TMPDIR]; test -e /dev/shm/weft-case || echo outside" | masked
  job [<job>] in icsnode41/extern
  []
  outside

The module also works as a session module, alone or after the account stage. Keyboard-interactive logins need that.

  $ for list in session 'account session'; do stages=$list pam_options; ssh_as wefta "$where; cat /joblocal/a" | masked; done
  job [<job>] in icsnode41/extern
  scratch
  job [<job>] in icsnode41/extern
  scratch
  $ stages='account session' pam_options; ssh_as wefta -o PreferredAuthentications=keyboard-interactive "$where; cat /joblocal/a" | masked
  job [<job>] in icsnode41/extern
  scratch
  $ stages=session pam_options; ssh_as weftb 'touch intruder' > /dev/null; ls intruder
  *No such file or directory (glob)
  [2]
  $ pam_options; stay; scancel $job; ended; squeue -h -j $job -o %T; touch tidy; wait_gone $job
  COMPLETING

Of several jobs, a session joins the newest, unless action_unknown says otherwise.

  $ for n in 1 2; do submit -w icsnode42; wait_for "srun --jobid=$job true"; done
  $ try() { pam_options "${@:2}"; ssh_as $1 "$where" | masked; }; try wefta; try wefta action_unknown=allow; try wefta action_unknown=deny
  job [<job>] in icsnode42/extern
  job [] in
  Access denied by pam_weft: you have several jobs on this node; use srun --jobid=ID --overlap --pty bash

The other options.

  $ try weftb action_no_jobs=ignore log_level=debug5 disable_x11=1 action_adopt_failure=deny; try weftb service=login; try root ignore_root=0 nodename=icsnode42
  job [] in
  job [] in
  Access denied by pam_weft: you have no active jobs on this node
  $ try wefta spool=/missing; try wefta spool=/missing action_generic_failure=allow
  Access denied by pam_weft: cannot look for jobs: /missing/logins: No such file or directory
  job [] in

A wrong option keeps users out, but not root.

  $ try wefta action_no_jobs=maybe; try wefta nodname=n1; try root nodname=n1
  Access denied by pam_weft: its option is wrong: action_no_jobs=maybe: the value must be one of deny, ignore
  Access denied by pam_weft: its option is wrong: nodname=n1: there is no such option
  job [] in

Sessions end when the job lease runs out, even on a node where the job runs nothing else.

  $ scancel -u wefta; scancel $other; wait_gone; configure '$a JobLeaseTimeout=8'; submit -N2 -w 'icsnode[41-42]'; pam_options nodename=icsnode42; stay
  $ kill -KILL $(cat "$WEFT_DIR/pids/weftctld"); ended; ssh_as wefta true; weft up --hooks > /dev/null
  Access denied by pam_weft: you have no active jobs on this node

Nothing is left.

  $ scancel -u wefta; wait_gone; wait_output leftovers ''
