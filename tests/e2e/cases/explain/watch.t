fixture: tiny

Each change of state comes once and in order, with a cursor, through the death of the controller.

  $ weft watch --after=0 > events & watcher=$!
  $ job=$(sbatch --parsable -J $'two\nlines' --wrap 'echo begun; echo oops >&2; await go; echo done; exit 3'); wait_for 'grep RUNNING events'
  $ weft logs -f $job > followed & follower=$!
  $ weft wait $job 2> waited & waiter=$!
  $ wait_for 'grep oops followed'; kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up > /dev/null 2>&1; touch go
  $ wait $waiter; echo $?; cat waited; wait $follower; cat followed
  $ wait_for 'grep FAILED events'; kill $watcher; cut -d' ' -f1,3- events

It resumes from any cursor, and filters by job and user.

  $ array=$(as_user wefta sbatch --parsable -a 1-2%1 -o 'task-%a' --wrap 'echo task $SLURM_ARRAY_TASK_ID'); weft wait $array
  $ weft watch --no-follow --after=2 | cut -d' ' -f1,3,4
  $ weft watch --no-follow --after=0 ${array}_2 | cut -d' ' -f3,4; weft watch --no-follow --after=0 -u weftb; weft watch --no-follow
  $ weft watch --no-follow --after=2 --json $job | sed 's/"time":[0-9]*/"time":T/'
  $ weft watch --after=999

The logs of an array are printed in turn. Root reads a user's file as that user.

  $ weft logs $array | mask PWD; weft logs -f $array
  $ echo secret > private; chmod 600 private; rm task-1; as_user wefta ln -s private task-1; weft logs ${array}_1 2>&1 | mask PWD
  $ held=$(sbatch --parsable -H -e errors --wrap 'echo late >&2'); weft logs $held
  $ weft logs -fe $held & scontrol release $held; wait $!
  $ weft wait $held 5

Under PrivateData, others' events and reasons are not shown.

  $ echo PrivateData=jobs >> "$SLURM_CONF"; scontrol -Q reconfigure
  $ as_user wefta weft watch --no-follow --after=0 | cut -d' ' -f5 | sort -u; as_user wefta weft why $job
