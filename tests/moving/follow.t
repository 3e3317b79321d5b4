fixture: moving

Runs the commands of docs/admin/moving.md against a real Slurm. `./dev moving` does so for each version. The case's own
cluster plays the one that is installed in step 3, and folders of the case play /usr/bin and /etc/profile.d.

  $ version=24.11; lab() { HOME=~root PATH=/usr/sbin:/usr/bin:/bin $REPOSITORY/tests/bench/slurm-lab --dir $SCRATCH/slurm "$@"; }
  $ trap 'lab down; finish &>/dev/null' EXIT; lab --slurm $version up --config $SCRATCH/fixture/slurm.conf >/dev/null
  $ in_slurm() { (. $SCRATCH/slurm/env; "$@"); }; . $REPOSITORY/tests/moving/populate.sh; in_slurm populate
  $ step() { eval "$(awk -v heading="$1" '/^#/ {inside = index($0, heading) == 1} inside && sub(/^    /, "")' $REPOSITORY/docs/admin/moving.md)"; }
  $ step '# Moving'; slurm_conf=$SCRATCH/slurm/etc/slurm.conf slurm_bin=$SCRATCH/usr-bin slurm_kept=$SCRATCH/kept weft_lib=$SCRATCH/lib/weft profile_d=$SCRATCH/profile.d
  $ mkdir -p $slurm_bin $profile_d $weft_lib/{bin,share}; touch $weft_lib/share/completion.bash; real=$(dirname $(in_slurm type -P sbatch))
  $ for name in sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare strigger; do ln -s $real/$name $slurm_bin; ln -s $(type -P $name) $weft_lib/bin; done
  $ sed "s|@CMAKE_INSTALL_PREFIX@|$SCRATCH|" $REPOSITORY/cli/profile.sh >$weft_lib/profile.sh

The trial replays the history under the accounts that are enforced, and loses no job.

  $ step '## 1.' &>out; grep error: out
  [1]
  $ step '## 2.' &>out; grep -E 'error|did not run|Job records' out; awk '/^Jobs/ {print ($2 >= 6 && $2 == $3 ? "replayed" : $0)}' out
    Job records   9 added, 0 there already
  replayed

The import leaves Slurm as it was, and Weft then answers as Slurm does, but for the order within a list of TRES.

  $ slurm_state() { slurm sacctmgr -nP show transactions; slurm sinfo -NR; slurm scontrol show reservation; slurm scontrol show config | grep NEXT_JOB_ID; }
  $ slurm_state >before; step '## 3.' >out; slurm_state | diff before -; sed -n '/^Importing/,$p' out | sed '1d; /^Note:/d'
    Next job id   100011; Slurm's is 11
    Job records   9 added, 0 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 15 added or changed, 0 deleted
    Licences      2 with Slurm's counts
    Reservations  4 added or changed, 0 deleted
    Usage         of 2 associations and 2 QOS
    Nodes         2 taken out of service, 0 put back as they were
  Not carried over:
    account science: GrpTRESMins=energy=5 (GrpTRESMins: 'energy' is not cpu, mem, node, billing, gres/NAME[:TYPE] or license/NAME)
  $ [[ $(grep -m1 '^Note: .*SlurmCompatibility=24.11' out | wc -l)-$version =~ ^(1-24.11|0-22.05)$ ]] && weft scontrol show reservation solver | fields MaxStartDelay
  MaxStartDelay=00:05:00
  $ same() { diff <(slurm "$@" | sort_cells) <(weft "$@" | sort_cells); }
  $ sort_cells() { perl -pe 's/[^|\n]*=[^|\n]*/join ",", sort split ",", $&/ge' | sort; }
  $ same sacctmgr -nP show assoc format=Account,User,Partition,Share,MaxJobs,MaxSubmit,QOS
  $ same sacctmgr -nP show user format=User,DefaultAccount,AdminLevel
  $ same sacctmgr -nP show qos format=Name,Priority,GraceTime,Preempt,UsageFactor,MaxWall,MaxTRESPU,GrpTRESMins
  $ same sshare -anP -o Account,User,RawShares,RawUsage
  $ jobs='-aDnP -S now-1hour -E now+1hour -s CA,CD,F,RQ'
  $ same sacct $jobs -X -o JobID,JobIDRaw,User,Account,QOS,Partition,Submit,End,Elapsed,Timelimit,State,ExitCode,NodeList,ReqTRES,AllocTRES,JobName,AdminComment
  $ same sacct $jobs -o JobID,JobName,State,ExitCode,NodeList,Elapsed,NTasks,AllocTRES
  $ weft sinfo -hR -o '%N %E' | sort
  g1,n[1-3] still in Slurm
  n4 bad memory [slot 3]
  n5 power

A Slurm job runs through the switch. Afterwards it starts a login shell, and still gets Slurm's srun.

  $ cat >through.sh <<END
  > #!/bin/bash
  > $SCRATCH/bin/await $PWD/switched
  > PATH=$real:\$PATH; for script in $profile_d/*.sh; do . \$script; done
  > srun /bin/echo step of \$SLURM_JOB_ID
  > END
  $ old=$(as_user wefta env SLURM_CONF=$slurm_conf $slurm_bin/sbatch --parsable --export=NONE -A optics -w n1 -o old.out through.sh); in_slurm wait_state $old RUNNING
  $ step '## 4.' | sed -n '/^Not carried/,$p' | grep queue; slurm_bin=$slurm_kept
    1 job in Slurm's queue; import again when they have ended

A tool with the old path built in, and a new login shell, both reach Weft.

  $ new=$(as_user wefta $SCRATCH/usr-bin/sbatch --parsable -A optics -o new.out --wrap "PATH=$real:\$PATH; bash -c '. $profile_d/weft.sh; srun echo step in Weft'"); ((new > old + 90000))
  $ (PATH=$real:$PATH; . $profile_d/weft.sh; squeue -h -o %i | mask new)
  <new>
  $ slurm sbatch --wrap true 2>&1 | grep -c error
  1
  $ touch switched; nodes=n[1-2]; step '## 5.'; wait_recorded $new; cat old.out new.out | mask old
  step of <old>
  step in Weft

The last import adds that job and its usage. It keeps what was used in Weft, and leaves the moved nodes in service.

  $ in_slurm wait_recorded $old; used() { "$1" sshare -nP -A optics -o RawUsage | head -1; }
  $ step '## 6.' | sed -n '/Job records/p; /Nodes/p'; sacct -anXP -j $old,$new -o State; sinfo -hN -n n[1-2] -o %T
    Job records   1 added, 9 there already
    Nodes         0 taken out of service, 0 put back as they were
  COMPLETED
  COMPLETED
  idle
  idle
  $ (($(used weft) >= $(used slurm) && $(used weft) <= $(used slurm) + $(sacct -nXP -j $new -o CPUTimeRAW)))
