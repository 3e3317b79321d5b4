fixture: tiny

Two policies side by side, on a gzipped trace with a malformed record.

  $ record() { echo "$1 $2 -1 $3 -1 -1 -1 $4 $5 -1 1 $(($1 % 2)) 1 -1 1 -1 -1 -1"; }
  $ { echo '; MaxProcs: 8'; record 1 0 600 6 900; record 2 10 60 8 100; echo '3 20 oops'; record 4 30 100 1 200; record 5 40 0 1 10; } | gzip > trace.gz
  $ weft sim --trace trace.gz --policy fcfs --policy easy
  $ weft sim --trace trace.gz --json --starts starts 2> /dev/null | cut -d, -f1-11; cat starts
  $ head -c 40 trace.gz > cut.gz; weft sim --trace cut.gz; weft sim --trace none; weft sim --trace trace.gz --policy best; weft sim

The cluster's own history, from the controller, from a backup and from sacct, under two configurations.

  $ for n in 1 2 3; do sbatch -Q -o /dev/null -N4 -c4 -t1 --wrap 'sleep 1'; done; wait_gone; weft backup copy.db > /dev/null
  $ sacct -aP -o JobID,User,Account,QOS,Partition,Submit,Eligible,Elapsed,Timelimit,ReqTRES > sacct.txt
  $ for source in --history=now-1hour --trace=copy.db --trace=sacct.txt; do weft sim $source --config "$SLURM_CONF" --json | cut -d, -f1-4; done
  $ sed 's/Default=YES/Default=YES MaxNodes=2/' "$SLURM_CONF" > narrow.conf; cp "$SLURM_CONF" today.conf; weft sim --trace copy.db --config today.conf --config narrow.conf
  $ echo Nonsense=1 > bad.conf; weft sim --trace copy.db --config bad.conf; weft sim --trace copy.db
