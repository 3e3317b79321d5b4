fixture: tiny

A node that scontrol has created can join, and srun and sstat reach it at its address and port.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"; address[burst]=21
  $ lay_out 'ctl login n1 burst' MaxNodeCount=10; start ctl; enlist login n1
  $ scontrol create NodeName=burst NodeAddr=10.9.0.21 Port=7000 CPUs=$(nproc) RealMemory=500 State=CLOUD; scontrol update NodeName=burst State=RESUME 2> /dev/null; enlist burst; wait_output 'sinfo -h -n burst -o %t' idle
  $ user_on login srun -Q -w n1,burst hostname | sort; on burst ss -Hltn | grep -o ':[0-9]\+ '
  burst
  n1
  :7000 
  $ job=$(user_on login sbatch --parsable -w burst --wrap 'srun sleep 600'); wait_for "user_on login sstat -j $job.0"; user_on login sstat -nP -j $job.0 -o NodeList; scancel $job; wait_gone
  burst

They follow a change of address, of a created node or of one in the file. No agent is sent the configuration for that.

  $ move() { murder $1; on $1 ip address flush dev eth0; on $1 ip address add $2/24 dev eth0; scontrol update NodeName=$1 NodeAddr=$2; start $1; wait_for "on $1 sinfo"; }
  $ move burst 10.9.0.31; move n1 10.9.0.32; wait_output 'sinfo -h -n n1,burst -o %t' idle
  $ user_on login srun -Q -w n1,burst hostname | sort; user_on login sbatch -Q -W -N2 -w n1,burst -o inner --wrap 'srun hostname | sort'; cat inner; grep -c 10.9.0.3 "$(config_of login)"
  burst
  n1
  burst
  n1
  0
  [1]

That outlasts a restart of the controller.

  $ murder ctl; start ctl; wait_output 'on login sinfo -h -n n1,burst -o %t' idle; user_on login srun -Q -w burst hostname
  burst
