fixture: tiny

Every call refuses a caller who lacks the right.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"
  $ lay_out 'ctl login n1 n2' AuthAltTypes=auth/jwt; start ctl; enlist login n1 n2; revoked=$SCRATCH/revoked.pem; cp "$SCRATCH/n2/host/identity.pem" $revoked; murder n2; weft revoke n2
  $ job=$(user_on login sbatch --parsable -w n1 --wrap 'srun sleep 600'); wait_for "user_on login sstat -j $job.0"
  $ cp "$programs/../tests/call" "$SCRATCH/bin"; weft init --config "$SLURM_CONF" --state other > /dev/null; authority=$SCRATCH/login/host/authority.pem
  $ a=$(id -u wefta); b=$(id -u weftb); key() { echo "$SCRATCH/$1/host/identity.pem"; }

The callers are: nobody, without a certificate; a host of another cluster; a revoked host; a node, for a user with no job
there; a login host, for its root; and a login host and the local socket, for a user who does not own the job.

  $ ask() {
  >   local far=10.9.0.1:6817=controller.weft near=${SLURM_CONF%/*}/weft.sock
  >   [[ $2 == Steps/* || $2 == Witnesses/* ]] && far=10.9.0.11:6818=n1.host.weft near=$SCRATCH/n1/host/etc/weftd.sock
  >   case $1 in
  >   nobody) on login call $far $2 $authority '' 0 0 ;;
  >   foreign) on login call $far $2 $authority other/authority.pem 0 0 ;;
  >   revoked) on login call $far $2 $authority $revoked $a $(id -g wefta) ;;
  >   node) on login call $far $2 $authority $(key n1) $b $(id -g weftb) ;;
  >   root) on login call $far $2 $authority $(key login) 0 0 ;;
  >   user) on login call $far $2 $authority $(key login) $b $(id -g weftb) ;;
  >   local) as_user weftb call $near $2 ;;
  >   esac
  > }
  $ cat > table <<END
  > Controller/Submit SubmitRequest submission { spec { work_dir: "/" } hold: true } payload { script: "#!/bin/sh" }
  > Controller/SubmitMany SubmitRequests
  > Controller/ExplainJob JobRef id: $job
  > Controller/WatchJobs WatchRequest
  > Controller/Rehearse Submission spec { work_dir: "/" }
  > Controller/ControlJobs JobControl filter { jobs: "$job" }
  > Controller/ListJobs JobQuery
  > Controller/WaitJob JobRef id: 999
  > Controller/GetScript JobRef id: $job
  > Controller/GetEnvironment JobRef id: $job
  > Controller/GetCrontab Crontab user: $a
  > Controller/SetCrontab CrontabEdit table { user: $a }
  > Controller/MakeUserToken UserTokenRequest user: $a lifetime: 60
  > Controller/RevokeUserTokens Empty
  > Controller/CreateHetStep StepRequests requests { job: $job }
  > Controller/EditLicense ResourceCount name: "mine@here" count: 1
  > Controller/Describe Empty
  > Controller/AttendJob Attendance job: $job hung_up: true
  > Controller/CreateStep StepRequest job: $job
  > Controller/ListAccounts Empty
  > Controller/ReportUsage UsageQuery since: 1 until: 2
  > Controller/ListLimitUses Empty
  > Controller/ListOwnLimits Empty
  > Controller/EditAccounts AccountEdit changes { entity { name: "mine" } }
  > Controller/EditReservation ReservationEdit name: "mine"
  > Controller/EditLease LeaseEdit nodes: "n1" user: "weftb"
  > Controller/UpdateNodes NodeUpdate nodes: "n1" state: "DOWN" reason: "mine"
  > Controller/EditNodes NodeEdit nodes: "n1" settings { key: "Weight" value: "2" }
  > Controller/RebootNodes RebootRequest nodes: "n1" cancel: true
  > Controller/SetTrigger Trigger program: "/bin/true"
  > Controller/ClearTriggers TriggerFilter id: 1
  > Controller/ListTriggers TriggerFilter
  > Controller/EditPartition PartitionEdit name: "main"
  > Controller/Reconfigure Empty
  > Controller/PreviewConfig ConfigText
  > Controller/ListHosts Empty
  > Controller/MakeToken TokenRequest hosts: "n3" lifetime: 60
  > Controller/RevokeHosts Name name: "n1"
  > Controller/MakeReusableToken ReusableTokenRequest name: "image" hosts: "n3"
  > Controller/RevokeToken Name name: "image"
  > Controller/Backup Empty
  > Controller/ListNodeEvents UsageQuery
  > Controller/ListTransactions AuditQuery
  > Controller/GetLastImport Empty
  > Controller/ImportJobs JobImport next_job_id: 999
  > Controller/ImportLicenses LicenseImport
  > Controller/PreviewAccounts AccountEdit
  > Controller/FinishImport ImportRecord
  > Controller/GetStatistics Empty
  > Controller/ListControllers Empty
  > Controller/ResetStatistics Empty
  > Controller/SetLogLevel Name name: "quiet"
  > Controller/TakeOver Name name: "ctl"
  > Controller/ShutDown ShutdownRequest stops_agents: true
  > Controller/EditSuspendExclusion Setting key: "SuspendExcNodes" value: "n1"
  > Controller/PurgeRecords PurgeRequest settings { key: "PurgeJobAfter" value: "1" }
  > Controller/LoadArchive Name name: "/nonexistent"
  > Agents/Locate Name name: "n1"
  > Agents/Attach agent.AgentMessage hello { node: "n3" protocol: 1 }
  > Agents/Join agent.JoinRequest name: "n3" token: "weft1.none"
  > Agents/Renew agent.JoinRequest
  > Agents/Vouch agent.Voucher host: "login" enrolment: "guess" uid: $a
  > Agents/Copy Empty
  > Agents/ReportStandby StandbyReport name: "ctl"
  > Steps/Attach StepFrame kind: OPEN node: "n1" run { job: $job step: 1 }
  > Steps/AttachTree TreeFrame nodes: "n1"
  > Steps/Measure MeasureRequest node: "n1" run { job: $job step: 1 }
  > Witnesses/Testify Empty
  > END

No call of the API is missing from the table.

  $ cd "$REPOSITORY/proto"; awk '/^service/ {service = $2} /^ *rpc/ {sub(/\(.*/, "", $2); print service "/" $2}' weft/*/*.proto | sort | diff - <(cut -d' ' -f1 "$OLDPWD/table" | sort); cd "$OLDPWD"

A dot is a refusal, by TLS or for want of a right. Anything else got past that check.

  $ while read method type message; do
  >   (cd "$REPOSITORY/proto"; protoc --encode=weft.$([[ $type == *.* ]] || echo v1.)$type weft/*/*.proto) <<< "$message" > request
  >   echo $method $(for who in nobody foreign revoked node root user local; do ask $who $method < request | grep -qE '^(UNAUTHENTICATED|PERMISSION_DENIED|UNAVAILABLE)' && echo . || echo $who; done)
  > done < table
  Controller/Submit . . . . . user local
  Controller/SubmitMany . . . . . user local
  Controller/ExplainJob . . . node root user local
  Controller/WatchJobs . . . node root user local
  Controller/Rehearse . . . . . user local
  Controller/ControlJobs . . . . . user local
  Controller/ListJobs . . . node root user local
  Controller/WaitJob . . . node root user local
  Controller/GetScript . . . . . . .
  Controller/GetEnvironment . . . . . . .
  Controller/GetCrontab . . . . . . .
  Controller/SetCrontab . . . . . . .
  Controller/MakeUserToken . . . . . . .
  Controller/RevokeUserTokens . . . . . . .
  Controller/CreateHetStep . . . . . . .
  Controller/EditLicense . . . . . . .
  Controller/Describe . . . node root user local
  Controller/AttendJob . . . . . . .
  Controller/CreateStep . . . . . . .
  Controller/ListAccounts . . . node root user local
  Controller/ReportUsage . . . node root user local
  Controller/ListLimitUses . . . node root user local
  Controller/ListOwnLimits . . . node root user local
  Controller/EditAccounts . . . . . . .
  Controller/EditReservation . . . . . . .
  Controller/EditLease . . . . . . .
  Controller/UpdateNodes . . . . . . .
  Controller/EditNodes . . . . . . .
  Controller/RebootNodes . . . . . . .
  Controller/SetTrigger . . . . . . .
  Controller/ClearTriggers . . . . . . .
  Controller/ListTriggers . . . . . . .
  Controller/EditPartition . . . . . . .
  Controller/Reconfigure . . . . . . .
  Controller/PreviewConfig . . . . . . .
  Controller/ListHosts . . . . . . .
  Controller/MakeToken . . . . . . .
  Controller/RevokeHosts . . . . . . .
  Controller/MakeReusableToken . . . . . . .
  Controller/RevokeToken . . . . . . .
  Controller/Backup . . . . . . .
  Controller/ListNodeEvents . . . node root user local
  Controller/ListTransactions . . . . . user local
  Controller/GetLastImport . . . . . . .
  Controller/ImportJobs . . . . . . .
  Controller/ImportLicenses . . . . . . .
  Controller/PreviewAccounts . . . . . . .
  Controller/FinishImport . . . . . . .
  Controller/GetStatistics . . . node root user local
  Controller/ListControllers . . . node root user local
  Controller/ResetStatistics . . . . . . .
  Controller/SetLogLevel . . . . . . .
  Controller/TakeOver . . . . . . .
  Controller/ShutDown . . . . . . .
  Controller/EditSuspendExclusion . . . . . . .
  Controller/PurgeRecords . . . . . . .
  Controller/LoadArchive . . . . . . .
  Agents/Locate . . . node root user .
  Agents/Attach . . . . . . .
  Agents/Join . . . . . . .
  Agents/Renew . . . node root user .
  Agents/Vouch . . . . . . .
  Agents/Copy . . . . . . .
  Agents/ReportStandby . . . . . . .
  Steps/Attach . . . . . . .
  Steps/AttachTree . . . . . user local
  Steps/Measure . . . . . . .
  Witnesses/Testify . . revoked node root user local

ControlJobs answers for each job, and has left this one alone. A host cannot give a user a group that they lack, and the
owner that a request names does not count.

  $ squeue -h -j $job -o %T; submit() { (cd "$REPOSITORY/proto"; protoc --encode=weft.v1.SubmitRequest weft/v1/*.proto) <<< 'submission { hold: true spec { name: "forged" work_dir: "/" owner { uid: 0 user: "root" } } } payload { script: "#!/bin/sh" }'; }
  RUNNING
  $ submit | on login call 10.9.0.1:6817=controller.weft Controller/Submit $authority $(key login) $b 0; submit | ask user Controller/Submit; squeue -h -n forged -o %u
  PERMISSION_DENIED: Access/permission denied: the controller does not know weftb to be in group root
  OK
  weftb

A node cannot pass for the controller or for another node.

  $ for name in controller.weft n3.host.weft; do on login call 10.9.0.11:6818=$name Steps/Measure $authority $(key login) $a $a < /dev/null | cut -d: -f1; done
  UNAVAILABLE
  UNAVAILABLE
