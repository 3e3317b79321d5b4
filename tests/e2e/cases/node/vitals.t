fixture: tiny

A node shows what its agent says about the machine. A node whose agent has never connected shows none of it.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"; before=$(date +%s)
  $ lay_out 'ctl n1' SlurmdTimeout=8; start ctl; enlist n1; wait_output 'sinfo -h -r -o %D' 1
  $ arch=$(uname -m); os=$(uname -srv); version=$(weft --version | cut -d' ' -f2)
  $ scontrol show node n1 | fields Arch Version CPULoad FreeMem | mask arch version; scontrol show node n1 | grep OS= | mask os
  Arch=<arch> Version=<version> CPULoad=\d+\.\d\d FreeMem=\d+ (re)
     OS=<os>
  $ scontrol show node n2 | fields Arch CPULoad FreeMem BootTime SlurmdStartTime
  no-Arch CPULoad=N/A FreeMem=N/A BootTime=None SlurmdStartTime=None
  $ when() { date +%s -d "$(scontrol show node n1 | fields $1 | cut -d= -f2)"; }; boot=$(awk '/^btime/ {print $2}' /proc/stat)
  $ echo $(( ($(when BootTime) - boot) ** 2 <= 4 )) $(( before <= $(when SlurmdStartTime) ))
  1 1

sinfo gives a range for nodes that share a row.

  $ sinfo -h -N -n 'n[1-2]' -o '%N %O %e %v' | mask version; sinfo -h -O CPUsLoad,FreeMem | xargs
  n1 \d+\.\d\d \d+ <version> (re)
  n2 N/A N/A N/A
  \d+\.\d\d-N/A \d+-N/A (re)
  $ sinfo --json | python3 -c 'import json, sys
  > for node in json.load(sys.stdin)["nodes"][:2]: print(*(node[key] for key in ("architecture", "slurmd_version", "cpu_load", "free_memory", "boot_time")))' | mask arch version boot
  <arch> <version> \d+ \d+ (<boot>|\d+) (re)
    None None 0

The figures follow the machine with each heartbeat, and go when the agent does.

  $ first=$(sinfo -h -n n1 -o %e); python3 -Sc 'import time; held = b"x" * (200 << 20); time.sleep(100)' & wait_for "[[ \$(sinfo -h -n n1 -o %e) != $first ]]"; kill $!; disown
  $ murder n1; wait_output "sinfo -h -n n1 -o '%O %e'" 'N/A N/A'; sinfo -h -n n1 -o %v | mask version
  <version>
