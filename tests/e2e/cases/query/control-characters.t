fixture: tiny

Names and comments cannot break a table or reach a terminal. The format's own characters are kept.

  $ j=$(sleeper -H -J $'two\nlines' --comment=$'\e[2J')
  $ squeue -h -o $'%j\t%k' | cat -A
  two\nlines^I\x1b[2J$
  $ sacct -nP -o JobName,Comment; scontrol show job $j | fields JobName Comment
  two\nlines|\x1b[2J
  JobName=two\nlines Comment=\x1b[2J

Nor can the marks that reverse text, C1 controls, or bytes that are not UTF-8. Other scripts are left alone.

  $ j=$(sleeper -H -J $'caf\xc3\xa9\xe2\x80\xaegpj.\xc2\x9b\x7f' --comment=$'\xe0\x80\x9b'); squeue -h -j $j -o '%j %k'
  café\xe2\x80\xaegpj.\xc2\x9b\x7f \xe0\x80\x9b
  $ raw() { grep -c $'\xe2\x80\xae\|\xc2\x9b\|\x7f\|\xe0\x80\|\e' || true; }
  $ scontrol update NodeName=n4 State=DRAIN Reason=$'\e[2J\xe2\x80\xae'; weft lease add n3 root --comment $'\xe2\x80\xae' > /dev/null
  $ for command in "scontrol show job $j" 'scontrol show node' 'sinfo -R' sacct "weft why $j" 'weft top' 'weft nodes' 'weft lease' 'weft watch --after=0 --no-follow' \
  >   'squeue --json' 'sacct --json' 'sinfo --json' "weft why --json $j" 'weft watch --after=0 --no-follow --json'; do $command > out || echo "$command failed"; raw < out; done | uniq -c
       14 0

JSON escapes them in its own way, so a program still gets the name as it was given.

  $ squeue --json -j $j | python3 -c 'import json, sys; print(ascii(json.load(sys.stdin)["jobs"][0]["name"]))'
  'caf\xe9\u202egpj.\x9b\x7f'

The dashboard shows them as the commands do.

  $ weft web --port 0 > address & wait_for 'grep http address'
  $ for page in api/cluster api/queue "api/why?job=$j"; do
  >   curl -s --noproxy '*' "$(cat address)$page" | python3 -c 'import json, sys; text = json.dumps(json.load(sys.stdin)); print("u202e" in text, r"\\xe2\\x80\\xae" in text)'
  > done
  False True
  False True
  False True

A job's output is exact in a pipe. On a terminal its owner keeps colours and carriage returns, and anybody else only
lines and tabs.

  $ printf '\e]0;title\a\e[2J\e[31mred\r\tok\xe2\x80\xae\n' > text; j=$(as_user wefta sbatch --parsable -W -o output --wrap $'cat text # \e[2J')
  $ weft logs $j | cmp - text; as_user wefta weft logs $j | cmp - text
  $ as_user wefta script -qec "weft logs $j" /dev/null | cat -A; echo
  \x1b]0;title\x07\x1b[2J^[[31mred^M^Iok\xe2\x80\xae^M$
  ^[[0m
  $ script -qec "weft logs $j" /dev/null | cat -A
  \x1b]0;title\x07\x1b[2J\x1b[31mred\x0d^Iok\xe2\x80\xae^M$
  $ script -qec "scontrol write batch_script $j -" /dev/null | grep text | cat -A; scontrol write batch_script $j - | grep text | cat -A
  cat text # \x1b[2J^M$
  cat text # ^[[2J$
