fixture: tiny

Names and comments cannot break a table or reach a terminal. The format's own characters are kept.

  $ j=$(sleeper -H -J $'two\nlines' --comment=$'\e[2J')
  $ squeue -h -o $'%j\t%k' | cat -A
  two\nlines^I\x1b[2J$
  $ sacct -nP -o JobName,Comment; scontrol show job $j | fields JobName Comment
  two\nlines|\x1b[2J
  JobName=two\nlines Comment=\x1b[2J
