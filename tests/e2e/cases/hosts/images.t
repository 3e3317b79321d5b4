fixture: tiny

An agent that has a reusable token joins by itself, and waits for a controller that is down.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl login n1 n2'; start ctl; enlist login
  $ image() { (umask 077; weft token --reusable="$@" > image); }; image compute 'n[1-2]' later
  $ boot() { setsid nsenter --target ${holder[$1]} --net --uts "$programs/weftd" --host "$SCRATCH/$1/host" --spool "$SCRATCH/$1/spool" --token-file "$PWD/image" &>> "$SCRATCH/$1/log" & daemon[$1]=$!; disown; }
  $ murder ctl; boot n1; boot n2; wait_for 'logged n1 "cannot join yet"'; start ctl; wait_output 'on login sinfo -h -r -o %D' 2; user_on login srun -Q -N2 hostname | sort
  n1
  n2
  $ weft tokens | tr -s ' '
  TOKEN STATE NODES JOINED MADE EXPIRES
  compute valid n\[1-2\],later n\[1-2\] \S+ never (re)

A node that is wiped joins again, and its old certificate is void.

  $ wipe() { murder $1; "$programs/weftd" --spool "$SCRATCH/$1/spool" --shut-down; rm -rf "$SCRATCH/$1"/*; }
  $ cp -r "$SCRATCH/n2/host" old 2> /dev/null; for round in 1 2; do wipe n2; boot n2; wait_for 'on n2 sinfo'; user_on login srun -Q -w n2 hostname; done
  n2
  n2
  $ on login "$programs/../tests/call" 10.9.0.1:6817=controller.weft Agents/Renew old/authority.pem old/identity.pem 0 0 < /dev/null
  UNAUTHENTICATED: *the certificate of n2 is revoked* (glob)

The token serves only its own nodes, and does not displace one that is connected.

  $ join() { on login weft join - --host "$SCRATCH/spare" --name $1 < ${2:-image}; }; join n3; join login; join n1; join later
  *the token is for n[1-2],later, and not for 'n3' (glob)
  *the token is for n[1-2],later, and not for 'login' (glob)
  *the agent of n1 is connected, and a reusable token does not displace it (glob)
  *'later' is no NodeName (glob)
  [1]

It never admits a login, admin or controller host, even one that is declared after it was made. A node that has joined
with it gains nothing from being declared one.

  $ weft token --reusable=wide n1,login; weft token --reusable=wide ctl
  *login is a login, admin or controller host, which no reusable token admits (glob)
  *ctl is a login, admin or controller host, which no reusable token admits (glob)
  [1]
  $ echo AdminHosts=later,n1 >> "$SLURM_CONF"; scontrol reconfigure > /dev/null; join later; on n1 scontrol update NodeName=n2 State=DRAIN Reason=x
  *later is a login, admin or controller host, which no reusable token admits (glob)
  *Access/permission denied* (glob)
  [1]
  $ sed -i /^AdminHosts/d "$SLURM_CONF"; scontrol reconfigure > /dev/null

Names are plain and unique, a token may expire, and its file must be private.

  $ weft token --reusable=compute n3; weft token --reusable='a b' n3; weft revoke --token=nothing; weft revoke --token=compute n1
  *there is a token 'compute' already; choose another name, or revoke it (glob)
  *'a b' cannot name a token: * (glob)
  *there is no reusable token 'nothing' (glob)
  *name the hosts, as in n[1-3],login, or else give --token (glob)
  [1]
  $ weft token --reusable=brief --valid=1 n3 > brief; wait_for 'weft tokens | grep "brief *expired"'; join n3 brief
  *the token expired * ago (glob)
  [1]
  $ chmod 644 brief; on login "$programs/weftd" --host "$SCRATCH/spare" --spool "$SCRATCH/login/other" --token-file brief; "$programs/weftd" --spool "$SCRATCH/login/other" --shut-down
  *brief is open to other users, who could join as a node with it; give it mode 600 (glob)

A node that is revoked by name stays out, although it has the token.

  $ weft revoke n2; wait_for 'logged n2 "n2 was revoked since the token was made"'; sinfo -h -r -o %N
  n1

A newer token lets it in. Revoking a token shuts out the nodes that joined with it, and those that have another come back.

  $ cp image first; image next 'n[1-2]'; wait_output 'sinfo -h -r -o %D' 2; weft revoke --token=compute; wait_for 'logged n1 "has joined again"'; wait_output 'sinfo -h -r -o %D' 2
  $ weft revoke --token=next; wait_for 'logged n1 "the token is revoked"'; murder ctl; start ctl; wait_for 'weft hosts'; weft hosts | cut -c1-14; join n2 first
  HOST   STATE
  login  joined
  n1     revoked
  n2     revoked
  *Access/permission denied: the token is revoked (glob)
  [1]

A new token of the same name does not bring the old one back.

  $ weft token --reusable=compute n2 > /dev/null; join n2 first; weft tokens | awk '{print $1, $2, $4}'
  *Access/permission denied: the token is revoked (glob)
  TOKEN STATE JOINED
  brief expired none
  next revoked none
  compute valid none
