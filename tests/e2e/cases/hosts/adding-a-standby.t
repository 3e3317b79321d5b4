fixture: tiny

A cluster that has one controller is given a standby, with an etcd that takes only callers with a certificate.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl standby etcd login'; start ctl; enlist login; user_on login sbatch --parsable -H --wrap true
  1
  $ certify() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 -keyout $1.key -out $1.pem "${@:2}" 2> /dev/null; }
  $ certify ca; for name in etcd client; do certify $name -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:10.9.0.3 -addext basicConstraints=CA:FALSE; done
  $ printf '%s\n' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379 EtcdCredentials=$PWD >> "$SLURM_CONF"
  $ mkdir -m 700 "$SCRATCH/standby/state"; cp "$SCRATCH/ctl/state/authority.pem" "$SCRATCH/standby/state"; cp "$SLURM_CONF" "$SCRATCH/standby"
  $ secure=(--cert-file etcd.pem --key-file etcd.key --client-cert-auth --trusted-ca-file ca.pem); murder ctl; scheme=https start etcd ctl standby
  $ wait_for 'logged standby "standing by for ctl" && grep standby "$(config_of login)"'; murder ctl; user_on login sbatch --parsable -H --wrap true; on login squeue -h -o %i | sort | xargs
  2
  1 2

A file that is missing is named.

  $ rm client.key; on ctl "$programs/weftctld" --state "$SCRATCH/ctl/state" 2>&1 | tail -1
  *client.key: No such file or directory (glob)
