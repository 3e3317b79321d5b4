fixture: tiny

  $ printf '%s\n' '#!/bin/sh' "echo \$1 >> $PWD/suspended" > suspend; chmod +x suspend
  $ printf '%s\n' SuspendProgram=$PWD/suspend ResumeProgram=/bin/true SuspendTime=1 SuspendTimeout=600 SuspendExcNodes=ALL SuspendExcParts=gpu >> "$SLURM_CONF"
  $ weft down; weft up --hooks > /dev/null; shown() { scontrol show config | sed -n 's/^SuspendExc\([A-Za-z]*\) *= /\1=/p' | xargs; }

A list can be replaced, added to and taken from. A node that leaves it is powered down.

  $ scontrol update SuspendExcStates=down SuspendExcStates+=Drain,DOWN suspendexcparts+=short; scontrol update SuspendExcNodes-=n[2-3]; shown
  Nodes=n[1,4] Parts=gpu,short States=DOWN,DRAIN
  $ wait_output 'cat suspended' n3

Each refusal names its cause, and changes nothing.

  $ scontrol update SuspendExcNodes-=n9; scontrol update SuspendExcParts=shrot; scontrol update SuspendExcStates=tired; scontrol update SuspendExcNodes+=n[1-2]:1
  slurm_update error: Invalid node name specified: *n9* (glob)
  slurm_update error: Invalid partition name specified: there is no partition 'shrot'* (glob)
  slurm_update error: SuspendExcStates: 'TIRED' is not CLOUD, DOWN, DRAIN, DYNAMIC_NORM, MAINTENANCE, NOT_RESPONDING, PLANNED or RESERVED
  slurm_update error: Invalid node name specified: += and -= do not work with a count, as in 'n[1-2]:1'; give the whole list with =
  [1]
  $ as_user wefta scontrol update SuspendExcNodes=
  slurm_update error: Access/permission denied* (glob)
  [1]

The lists outlast other edits and a restart, but not a reconfiguration.

  $ scontrol update SuspendExcStates=; scontrol update NodeName=n1 Weight=3; weft down; weft up --hooks > /dev/null; shown
  Nodes=n[1,4] Parts=gpu,short States=(null)
  $ scontrol reconfigure 2>&1 | grep -c 'the file replaces the value that scontrol has set for SuspendExc'; shown
  3
  Nodes=ALL Parts=gpu States=(null)
