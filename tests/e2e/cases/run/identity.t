fixture: tiny

A job has its submitter's groups, umask and ulimits, and none of the daemons' descriptors.

  $ as_user wefta bash -c 'umask 027; ulimit -Sn 777; sbatch -Q -W -o out --wrap "id; umask; ulimit -n; ls /proc/self/fd | xargs"'
  $ [ "$(head -1 out)" = "$(id wefta)" ] && tail -n +2 out
  0027
  777
  0 1 2 3

Without its submitter's variables it has a login's, and those that are named win over them.

  $ as_user wefta sbatch -Q -W -o out --export=PS1=x,PATH=/bin --wrap 'echo $USER $PATH; env | grep KEEP'; mask SCRATCH < out
  wefta /bin

A job that is submitted from a job does not inherit that job's description.

  $ batch -a 7 --mem=500 --wrap "sbatch -Q -W -o inner --wrap 'echo \${SLURM_ARRAY_TASK_ID-none} \${SLURM_MEM_PER_NODE-none}'" 2>/dev/null; cat inner
  none none
