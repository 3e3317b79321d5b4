fixture: tiny

Tasks can be put on the nodes one by one, in a job of srun's own or in another.

  $ where() { srun -Q -l "$@" printenv SLURMD_NODENAME | sort -n | cut -d' ' -f2 | xargs; }
  $ where -m arbitrary -w n2,n1,n2,n3,n2
  n2 n1 n2 n3 n2
  $ j=$(sleeper -N3 --exclusive); printf 'n3\r\nn1 # first\r\nn3\r\n' > hosts; SLURM_HOSTFILE=hosts where --jobid=$j -m arbitrary
  n3 n1 n3
  $ srun --jobid=$j -m arbitrary -w n1,n2 -n3 true
  *an arbitrary distribution needs a node for each task, but the list has 2 for 3 tasks (glob)
  [1]

With pack, each node is filled before the next.

  $ where --jobid=$j -n3; where --jobid=$j -n3 -m block,pack; where --jobid=$j -N2 -n4 -m '*:*,Pack'
  n1 n2 n3
  n1 n1 n1
  n1 n1 n1 n2

scontrol shows a step that runs.

  $ srun --jobid=$j -J solver -N2 -n2 -t 5 await go & wait_for "scontrol show step $j.4"; scontrol show step $j.4 | fields StepId TimeLimit State NodeList Tasks Name | mask j; touch go; wait
  StepId=<j>.4 TimeLimit=00:05:00 State=RUNNING NodeList=n[1-2] Tasks=2 Name=solver
  $ wait_for "! scontrol show step $j.4"; scontrol show step $j.4
  Job step * not found (glob)
  [1]
