fixture: site-garrawarla

A GPU job waits beside an idle GPU, since a CPU job took nearly all the memory by default.

  $ clock() { sed -E 's/([0-9]{4}-..-.. )?[0-9]{2}:[0-9]{2}$/TIME/; s/priority [0-9]+ = .*/priority N = PARTS/'; }
  $ cpu=$(sleeper_as wefta -w mwa024 -t 60 --ntasks-per-node=38); gpu=$(sleeper_as weftb -J train -w mwa024 -p gpuq --gres=gpu:1 --mem=30G)
  $ as_user weftb weft why $gpu | clock
  $ weft why --json $gpu | python3 -c 'import json, sys; job = json.load(sys.stdin); print(job["reason"], job["findings"][1]["time"] > 1e9)'

Its start is the one that squeue gives, and its advice holds.

  $ [[ $(weft why $gpu | grep -o 'by .*:..$' | tail -c6) = $(SLURM_TIME_FORMAT=%H:%M squeue -h -j $gpu -o %S) ]]
  $ as_user weftb scontrol update JobId=$gpu MinMemoryNode=29G; squeue -h -j $gpu -o %T

A chain leads to its root, and an array has an entry for each way in which its tasks stand.

  $ a=$(sbatch --parsable -H -J $'\e[2Jfirst' --wrap 'exit 3'); b=$(sleeper -d afterok:$a); c=$(sleeper -d afterok:$b)
  $ weft why $a $c
  $ scontrol release $a; weft wait -Q $a; weft why $c | clock | mask PWD
  $ array=$(sbatch --parsable -a 1-4 -o /dev/null --wrap 'exit $((SLURM_ARRAY_TASK_ID == 3))'); weft wait -Q $array; weft why $array | grep -v '^ ' | sed 's/_[124] /_N /'
  $ weft why 999; weft why x; weft why
