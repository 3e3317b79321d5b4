fixture: tiny

Two policies side by side, on a gzipped trace with a malformed record.

  $ record() { echo "$1 $2 -1 $3 -1 -1 -1 $4 $5 -1 1 $(($1 % 2)) 1 -1 1 -1 -1 -1"; }
  $ { echo '; MaxProcs: 8'; record 1 0 600 6 900; record 2 10 60 8 100; echo '3 20 oops'; record 4 30 100 1 200; record 5 40 0 1 10; } | gzip > trace.gz
  $ weft sim --trace trace.gz --policy fcfs --policy easy
  trace.gz:4: warning: the record has 3 fields, and the format has 18
  weft: warning: left out 1 malformed record
                             fcfs   easy
  Jobs                          3      3
  Skipped                       1      1
  Mean wait                  6:47   3:17
  99th percentile of waits  10:30   9:50
  Longest wait              10:30   9:50
  Mean bounded slowdown      6.38   4.28
  CPU utilisation           68.8%  79.2%
  
  CPUS   JOBS     MEAN WAIT  LONGEST WAIT   SLOWDOWN    UTILISATION
  1     1 | 1  10:30 | 0:00  10:30 | 0:00  7.3 | 1.0    1.6% | 1.9%
  5-16  2 | 2   4:55 | 4:55   9:50 | 9:50  5.9 | 5.9  67.1% | 77.3%
  
  USER    JOBS     MEAN WAIT  LONGEST WAIT   SLOWDOWN    UTILISATION
  user0  2 | 2  10:10 | 4:55  10:30 | 9:50  9.1 | 5.9   9.5% | 11.0%
  user1  1 | 1   0:00 | 0:00   0:00 | 0:00  1.0 | 1.0  59.2% | 68.2%
  $ weft sim --trace trace.gz --json --starts starts 2> /dev/null | cut -d, -f1-11; cat starts
  {"policy":"easy","procs":8,"jobs":3,"skipped":1,"mean_wait_s":196.67,"mean_bounded_slowdown":4.278,"max_wait_s":590,"p99_wait_s":590,"utilisation":0.7917,"title":"easy","malformed":1
  1 0
  2 600
  4 30
  $ head -c 40 trace.gz > cut.gz; weft sim --trace cut.gz; weft sim --trace none; weft sim --trace trace.gz --policy best; weft sim
  weft: error: cut.gz: unexpected end of file
  weft: error: none: No such file or directory
  weft: error: Invalid --policy specification: 'best' is not fcfs, easy, predictive or configured
  weft: error: give either --trace or --history
  [1]

The cluster's own history, from the controller, from a backup and from sacct, under two configurations.

  $ for n in 1 4 4; do sbatch -Q -o /dev/null -N$n -c4 -t1 --wrap 'sleep 1'; done; wait_gone; weft backup copy.db > /dev/null
  $ sacct -aP -o JobID,User,Account,QOS,Partition,Submit,Eligible,Elapsed,Timelimit,ReqTRES > sacct.txt
  $ for source in --history=now-1hour --trace=copy.db --trace=sacct.txt; do weft sim $source --config "$SLURM_CONF" --json | cut -d, -f1-4; done
  {"policy":"configured","procs":16,"jobs":3,"skipped":0
  {"policy":"configured","procs":16,"jobs":3,"skipped":0
  {"policy":"configured","procs":16,"jobs":3,"skipped":0
  $ tr '|' '\t' < sacct.txt > tabs.txt; for trace in copy.db tabs.txt; do weft sim --trace $trace --procs 16 --json | cut -d, -f1-4; done
  {"policy":"easy","procs":16,"jobs":3,"skipped":0
  {"policy":"easy","procs":16,"jobs":3,"skipped":0
  $ sed 's/Default=YES/Default=YES MaxNodes=2/' "$SLURM_CONF" > narrow.conf; cp "$SLURM_CONF" today.conf; weft sim --trace copy.db --config today.conf --config narrow.conf 2>&1 | head -4
  weft: warning: narrow.conf: 2 jobs did not run: Node count specification invalid
                            today.conf  narrow.conf
  Jobs                               3            1
  Skipped                            0            2
  $ echo Nonsense=1 > bad.conf; weft sim --trace copy.db --config bad.conf; weft sim --trace copy.db
  weft: error: bad.conf does not load:
  bad.conf:1: error: Nonsense: no such key in slurm.conf
  weft: error: the workload has no MaxProcs; give --config or --procs
  [1]
