fixture: current-site

  $ admin add account lab; enrol lab wefta

A step has the fields of its job, and its own resources.

  $ j=$(as_user wefta sbatch --parsable -o /dev/null -p gpu -a 7 --gres=gpu:2 --wrap 'srun --gres=gpu:1 sleep 600')
  $ wait_output "squeue -hs -j $j -O StepID" '(.|\n)*\.0(.|\n)*'
  $ squeue -hs -j $j -O StepID:20,ArrayJobID,ArrayTaskID,tres-per-node,Container | grep '\.0 ' | xargs | mask j
  <j>_7.0 <j> 7 gres/gpu:1 (null)
  $ scancel $j

sinfo, sprio and sshare.

  $ scontrol update PartitionName=short AllocNodes=n1; sinfo -ah -p main,short -o '%R %S'
  main all
  short n1
  $ j=$(sleeper_as wefta --begin=now -N3 --exclusive); k=$(sleeper_as wefta -N3); wait_reason $k Resources
  $ scontrol update JobId=$k SiteFactor=4; sprio -h -j $k -o '%c %S'; sprio -l | head -1 | xargs -n1 | grep -c '^ACCOUNT$\|^QOSNAME$'
  tiny 4
  2
  $ [ $(sshare -nP -U -u wefta -o ID) = $(sacctmgr -nP show assoc user=wefta format=id) ]; scancel $j $k
