fixture: current-site

  $ admin add account lab; enrol lab wefta
  $ first=$(as_user wefta sbatch --parsable -W -o /dev/null -c2 --wrap 'srun sleep 1; srun true')
  $ again=$(sleeper_as wefta); wait_state $again RUNNING; scontrol requeuehold $again; wait_state $again PENDING; scancel $again
  $ array=$(as_user wefta sbatch --parsable -W -o /dev/null -a 1-2 --wrap 'sleep 1'); wait_gone
  $ end=$(date -d '1 second' +%FT%T); wait_for "[[ \$(date -d '-1 second' +%FT%T) > $end ]]"
  $ history() { sacct -anP -S now-1hour -o JobID,State,Start,End,AllocTRES,DBIndex; sacct -anPD -S now-1hour -o JobID,State,SLUID; }
  $ usage() { sreport -nP -t seconds cluster AccountUtilizationByUser start=now-1hour end=$end; }
  $ history > jobs; usage > hours; grep -c 'lab|wefta|.*|[1-9]' hours; sacct -anPDX -S now-1hour -o DBIndex | sort -u | wc -l
  1
  5

A dump needs root, a period, and a yes.

  $ as_user wefta sacctmgr -i archive dump PurgeJobAfter=1second; sacctmgr -i archive dump Jobs; sacctmgr -i archive dump PurgeJobAfter=3weeks
  sacctmgr: error: Access/permission denied* (glob)
  sacctmgr: error: no period is set: give a key such as PurgeJobAfter=, here or in slurm.conf
  sacctmgr: error: PurgeJobAfter: '3weeks' is neither NONE nor a period above zero, such as 12hours, 30days or 6months
  [1]
  $ sacctmgr -r -i archive dump PurgeJobAfter=1second; echo n | sacctmgr archive dump PurgeJobAfter=1second &> /dev/null; sacctmgr -i archive dump PurgeJobAfter=1; history | diff jobs -
  sacctmgr: error: Can't run this command in readonly mode.
   No record is that old.

Steps go back to the jobs that have stayed.

  $ dump() { sacctmgr -i archive dump Directory=archive "$@" | sed -E 's/ from before [^ ]+:/:/'; }; load() { for file in archive/*.db; do sacctmgr -i archive load File=$file; done; }
  $ dump Steps PurgeStepAfter=1second; sacct -nP -j $first -o JobID | wc -l; load; history | diff jobs -
   archived and purged steps: 2
  2
   loaded 0 job records and 2 steps

Whole jobs go and come back, and count once throughout.

  $ dump Jobs Steps PurgeJobAfter=1second | grep archived; history; usage | diff hours -
   archived and purged steps: 2
   archived and purged job records: 5
  $ load; load; history | diff jobs -; usage | diff hours -
   loaded 5 job records and 2 steps
   loaded 0 job records and 0 steps
  $ scontrol requeue $first
  Requested operation is presently disabled for job *: the job's environment or script has been purged* (glob)
  [1]
  $ dump Jobs Steps PurgeJobAfter=1second > /dev/null; usage | diff hours -; sacctmgr -nP show transactions format=action | grep Archive | sort -u
  Archive Dump
  Archive Load

A cluster that has never had the jobs reports on them too, and gives its own jobs later ids.

  $ afresh() { weft down; rm -r "$WEFT_DIR/state" "$WEFT_DIR/spool"; weft up > /dev/null; admin add account lab; enrol lab wefta; }
  $ afresh; load; history | diff jobs -; usage | diff hours -; (( $(sleeper_as wefta -H) > array + 2 ))
   loaded 5 job records and 2 steps

Nothing is loaded over another job, nor from a file that is no archive.

  $ afresh; own=$(sleeper_as wefta -H); load; sacct -anX -S now-1hour | wc -l
  sacctmgr: error: *.db: its job * has the id of another job of this cluster; load it into a cluster of its own, as from weft up (glob)
  1
  $ sacctmgr -i archive load File=missing; sacctmgr -i archive load File=jobs; sacctmgr -i archive load; ls missing
  sacctmgr: error: [^:]*/missing: [^/]* (re)
  sacctmgr: error: */jobs: * (glob)
  sacctmgr: error: No filename given, specify one with file=
  ls: cannot access 'missing': No such file or directory
  [2]

Nor from one that has a job twice.

  $ cp archive/*.db twice.db; python3 -c 'import sqlite3; sqlite3.connect("twice.db").executescript("UPDATE runs SET job = (SELECT job FROM runs ORDER BY key DESC)")'
  $ sacctmgr -i archive load File=twice.db
  sacctmgr: error: */twice.db: it is damaged: it has two records of job * (glob)
  [1]
