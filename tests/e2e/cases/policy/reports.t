fixture: site-manneback

  $ admin add account physics; admin add account optics parent=physics; enrol optics wefta
  $ as_user wefta srun -Q -A optics --wckey=lens -c100 sleep 1; as_user weftb srun -Q -p gpu --gres=gpu:TeslaV100:2 sleep 1; wait_gone
  $ a=$(sacct -nPX -u wefta -o CPUTimeRaw); b=$(sacct -nPX -u weftb -o CPUTimeRaw); both=$((a + b)); gpus=$((2 * b))
  $ report() { sreport -nP -t seconds "$@" start=now-1hour end=now; }

Each account is listed with those below it.

  $ diff <(report cluster AccountUtilizationByUser tree format=Account,Login,Used) - <<END
  > root||$both
  >  physics||$a
  >   optics||$a
  >    optics|wefta|$a
  >  users||$b
  >   users|weftb|$b
  > END
  $ report cluster UserUtilizationByAccount accounts=physics format=Login,Account
  wefta|optics

Usage is also reported by QOS and by WCKey.

  $ diff <(report cluster AccountUtilizationByQOS tree format=Account,QOS,Used) - <<END
  > root|normal|$both
  >  physics|normal|$a
  >   optics|normal|$a
  >  users|normal|$b
  > END
  $ report cluster AccountUtilizationByQOS accounts=optics format=Account; report cluster AccountUtilizationByQOS qos=other
  optics
  $ diff <(report cluster WCKeyUtilizationByUser format=WCKey,Login,Used) - <<END
  > *||$b
  > *|weftb|$b
  > lens||$a
  > lens|wefta|$a
  > END
  $ report cluster UserUtilizationByWCKey wckeys=lens format=Login,WCKey
  wefta|lens
  $ report job SizesByAccountAndWckey PrintJobCount grouping=50
  manneback|physics:lens|0|1|1|50.00%
  manneback|users:*|1|0|1|50.00%
The top users depend on the resource.

  $ report user top topcount=1 format=Login; report user top -T gres/gpu topcount=1 format=Login,TresName,Used | sed "s/|$gpus$/|twice/"
  wefta
  weftb|gres/gpu|twice

The cluster's time is allocated, down, planned or idle.

  $ report cluster utilization | awk -F'|' -v both=$both '{print $1, ($2 == both), ($2 + $3 + $4 + $5 + $6 == $7)}'
  manneback 1 1
  $ sreport cluster utilization | sed -n '2,3p;5p'
  Cluster Utilization *T00:00:00 - *T23:59:59 (glob)
  Usage reported in CPU Minutes
    Cluster  Allocated       Down  PLND Down       Idle    Planned   Reported
  $ sreport job energy
  sreport: error: the reports are: * (glob)
  [1]
