fixture: site-manneback

A refusal gives the limit, both values and the nearest request that works, which is then accepted.

  $ try() {
  >   local refusal; refusal=$(sbatch -H "$@" --wrap true 2>&1); echo "${refusal##*failed: }"
  >   [[ $refusal =~ accepted\ with\ (--[^ ]*) ]] && sbatch -H -Q "$@" "${BASH_REMATCH[1]}" --wrap true
  > }
  $ try --mem=9000gb
  $ try -p gpu --gres=gpu:TeslaV10
  $ try -p gpu --gres=gpu:teslav100
  $ try -p gpu --gres=gpu:TeslaV100:9
  $ try -c 900
  $ try -c 20 --mem-per-cpu=200G
  $ try -t 300-0

Names that do not exist get the nearest that do.

  $ try -p gpuq
  $ try -C Testla
