fixture: current-site

  $ admin add account lab; enrol lab wefta; shown() { scontrol show job $j | fields "$@"; }

A job that waits may ask for switches and a reboot, and may start its age anew.

  $ j=$(sleeper_as wefta -N3 -p main --exclusive); wait_state $j RUNNING; first=$j
  $ j=$(sleeper_as wefta); wait_reason $j Resources
  $ as_user wefta scontrol update JobId=$j Switches=2@1:30 ReqProcs=2; shown Switches NumCPUs
  Switches=2@00:01:30 NumCPUs=2
  $ before=$(shown AccrueTime); wait_for 'scontrol update JobId=$j ResetAccrueTime; [[ $(shown AccrueTime) > $before ]]'
  $ as_user wefta scontrol update JobId=$j Reboot=yes; scontrol update JobId=$j Reboot=yes
  *only an administrator may reboot a job's nodes (glob)
  *slurm.conf has no RebootProgram (glob)
  [1]
  $ echo RebootProgram=/bin/true >> "$SLURM_CONF"; scontrol -Q reconfigure; scontrol update JobId=$j Reboot=yes; shown Reboot
  Reboot=1
  $ scontrol update JobId=$j DelayBoot=5; scancel $j $first; wait_gone
  scontrol: warning: DelayBoot has no effect: no node is rebooted to change its features

A running job may give licences back, and another job then starts. Only an operator may give it more.

  $ j=$(sleeper_as wefta -L solver:3); wait_state $j RUNNING; next=$(sleeper_as wefta -L solver:2); wait_reason $next Licenses
  $ as_user wefta scontrol update JobId=$j Licenses=solver:1; wait_state $next RUNNING; scontrol show licenses | fields Used
  Used=3
  $ as_user wefta scontrol update JobId=$j Licenses=solver:2; scontrol update JobId=$j Licenses=solver:5
  *only an administrator or an operator may give more licences to a job that has started (glob)
  *the job asks for 5 of solver, but the cluster has only 4 (glob)
  [1]
  $ scontrol update JobId=$j Licenses=solver:2; shown Licenses; scontrol show licenses | fields Used
  Licenses=solver:2
  Used=4
  $ scancel $j $next; wait_gone; scontrol show licenses | fields Used
  Used=0

GPUs may be changed in Slurm's TRES notation.

  $ j=$(sleeper_as wefta -H -p gpu -n1); change() { as_user wefta scontrol update JobId=$j "$@"; }
  $ change TresPerJob=gres/gpu:2 CpusPerTres=gres/gpu:2 MemPerTres=gres/gpu:100 TresBind=gres/gpu:map:1; shown TresPerJob CpusPerTres MemPerTres TresBind
  TresPerJob=gres/gpu:2 CpusPerTres=gres/gpu:2 MemPerTres=gres/gpu:100 TresBind=gres/gpu:map_gpu:1
  $ change TresPerJob= TresPerTask=gres/gpu=1; change TresPerTask= CpusPerTres= MemPerTres= TresBind=; scontrol show job $j | grep -c 'Tres'
  0
  [1]
  $ change TresPerJob=gres/tape:1; change TresBind=gres/gpu:nearest; scancel $j
  Invalid TresPerJob value: only GPUs can be given here, and not 'gres/tape:1'
  Invalid TresBind value: * (glob)
