fixture: tiny

An update of jobs may give any key and its value as two words, and may cut a key short.

  $ j=$(sleeper -H -J first -t 20); k=$(sleeper -H -t 20); update() { scontrol update "$@" && squeue -h -j $j,$k -S i -o '%l %k %P' | paste -sd,; }
  $ update job $j timelimit=19; update jobid=$j timelimit 18; update timelimit=17 JobId $j,$k; update jobname first comment 'two words'
  19:00 (null) main,20:00 (null) main
  18:00 (null) main,20:00 (null) main
  17:00 (null) main,17:00 (null) main
  17:00 two words main,17:00 (null) main
  $ update job=$j TimeL-=2 comm=x; update JobName=first Partition=short; update job $k part short
  15:00 x main,17:00 (null) main
  15:00 x short,17:00 (null) main
  15:00 x short,17:00 (null) short

A word without its partner, or a key that could be another, changes nothing. Nodes and partitions take only KEY=VALUE.

  $ update job $j $k timelimit=1; update job $j timelimit; update job $j time=1; update node n1 state=drain reason=x
  Invalid input: '70002' is not KEY=VALUE
  Invalid input: 'timelimit' is not KEY=VALUE
  Update of this parameter is not supported* (glob)
  Invalid input: 'node' is not KEY=VALUE
  [1]

SCONTROL_ALL is --all.

  $ scontrol create PartitionName=secret Nodes=n4 Hidden=YES
  $ as_user wefta scontrol -o show partition | wc -l; SCONTROL_ALL=1 as_user wefta scontrol -o show partition | wc -l
  2
  3
