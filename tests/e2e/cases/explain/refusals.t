fixture: site-manneback

A refusal gives the limit, both values and the nearest request that works, which is then accepted.

  $ try() {
  >   local refusal; refusal=$(sbatch -H "$@" --wrap true 2>&1); echo "${refusal##*failed: }"
  >   [[ $refusal =~ accepted\ with\ (--[^ ]*) ]] && sbatch -H -Q "$@" "${BASH_REMATCH[1]}" --wrap true
  > }
  $ try --mem=9000gb
  Requested node configuration is not available: the job needs 9000G of memory on a node, but a node of partition Def has at most 1T; it would be accepted with --mem=1T
  $ try -p gpu --gres=gpu:TeslaV10
  Requested node configuration is not available: the job needs 1 of gpu:TeslaV10 on a node, but a node of partition gpu has at most 0; the types there are GeForceRTX2080Ti, GeForceRTX3090, TeslaA10, TeslaA100, TeslaA100_80, TeslaL40s, TeslaV100; it would be accepted with --gres=gpu:TeslaA10:1
  $ try -p gpu --gres=gpu:teslav100
  Requested node configuration is not available: the job needs 1 of gpu:teslav100 on a node, but a node of partition gpu has at most 0; the types there are GeForceRTX2080Ti, GeForceRTX3090, TeslaA10, TeslaA100, TeslaA100_80, TeslaL40s, TeslaV100; it would be accepted with --gres=gpu:TeslaV100:1
  $ try -p gpu --gres=gpu:TeslaV100:9
  Requested node configuration is not available: the job needs 9 of gpu:TeslaV100 on a node, but a node of partition gpu has at most 2; it would be accepted with --gres=gpu:TeslaV100:2
  $ try -c 900
  Requested node configuration is not available: the job needs 900 CPUs on a node, but a node of partition Def has at most 128; it would be accepted with --cpus-per-task=128
  $ try -c 20 --mem-per-cpu=200G
  Requested node configuration is not available: the job needs 4000G of memory on a node, but a node of partition Def has at most 1T; it would be accepted with --mem-per-cpu=51G
  $ try -t 300-0
  Requested time limit is invalid (missing or exceeds some limit): the job asks for 300-00:00:00, but partition Def allows at most 5-00:00:00; it would be accepted with --time=5-00:00:00

Names that do not exist get the nearest that do.

  $ try -p gpuq
  Invalid partition name specified: there is no partition 'gpuq'; did you mean gpu?
  [1]
  $ try -C Testla
  Invalid feature specification: no node has the feature 'Testla'; did you mean Tesla?
  [1]
