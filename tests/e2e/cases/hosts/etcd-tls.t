fixture: tiny

With EtcdCredentials, the controllers use an etcd that takes only callers with a certificate.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ certify() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 -keyout $1.key -out $1.pem "${@:2}" 2> /dev/null; }
  $ certify ca; for name in etcd client; do certify $name -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:10.9.0.3 -addext basicConstraints=CA:FALSE; done
  $ lay_out 'ctl etcd' 'SlurmctldHost=standby(10.9.0.2)' EtcdServers=10.9.0.3:2379 EtcdCredentials=$PWD
  $ secure=(--cert-file etcd.pem --key-file etcd.key --client-cert-auth --trusted-ca-file ca.pem); scheme=https start etcd ctl
  $ wait_for 'scontrol ping'; sbatch --parsable -H --wrap true
  1

A file that is missing is named.

  $ murder ctl; rm client.key; on ctl "$programs/weftctld" --state "$SCRATCH/ctl/state" 2>&1 | tail -1
  *client.key: No such file or directory (glob)
