fixture: tiny

A new file obeys the umask. A script and a backup are private under any.

  $ printf '%s\n' 'JobID|Submit|ElapsedRaw|TimelimitRaw|ReqCPUS' '1|2026-03-20T10:00:00|60|10|1' > trace; j=$(sleeper -H)
  $ write() { weft sim --trace trace --procs 1 --starts $1 --report $2 && sacctmgr dump file=$3 && scontrol write batch_script $j $4; } > /dev/null
  $ for mask in 000 027 077; do (umask $mask; mkdir $mask; write $mask/{1..4}; weft backup $mask/5; stat -c %a $mask/* | xargs); done
  666 666 666 600 600
  640 640 640 600 600
  600 600 600 600 600

A file that is written again gets no wider a mode than it had.

  $ write 077/{1..4}; chmod 644 000/4; write 000/{1..4}; stat -c %a 077/[1-4] 000/4 | xargs
  600 600 600 600 600

A device or a pipe keeps its mode and its place.

  $ mkfifo -m 622 pipe; exec 5<> pipe; write pipe report pipe pipe; weft backup pipe; stat -c '%F %a' pipe
  backup: error: pipe is not a regular file
  fifo 622

The copy of a configuration is as private as the original.

  $ mkdir site; cp "$SLURM_CONF" site; (umask 077; echo '# for root alone' > site/accounts.conf)
  $ weft up --config site/slurm.conf --dir other > /dev/null; weft down --dir other; stat -c %a other/etc/{slurm,accounts}.conf | xargs
  644 600
