fixture: current-site-lua

The script sees a request once, however often it is sent: at the same time, later, or after a restart.

  $ cat > "$WEFT_DIR/etc/job_submit.lua" <<END
  > function slurm_job_submit(job)
  >     local log = io.open("$PWD/seen", "a"); log:write(job.name, "\n"); log:close()
  >     slurm.log_user("hello, %s", job.name)
  >     return job.name == "bad" and slurm.ESLURM_INVALID_QOS or slurm.SUCCESS
  > end
  > function slurm_job_modify() return slurm.SUCCESS end
  > END
  $ scontrol reconfigure &>/dev/null; cp -r "$REPOSITORY/proto" .; eval "$(sed -n 's/^    \(.*python_out.*\)/\1/p' "$REPOSITORY/docs/reference/api.md")"
  $ cat > api.py <<'END'
  > import grpc, os
  > from weft.v1 import controller_pb2 as api, controller_pb2_grpc as services
  > controller = services.ControllerStub(grpc.insecure_channel("unix:" + os.path.dirname(os.environ["SLURM_CONF"]) + "/weft.sock"))
  > def job(name, key=None):
  >     return api.SubmitRequest(submission={"spec": {"name": name, "work_dir": b"/", "script_changes": [b"forged"]}, "hold": True, "idempotency_key": key or name}, payload={"script": b"#!/bin/sh"})
  > def many(*jobs):
  >     for result in controller.SubmitMany(api.SubmitRequests(requests=jobs)).results: print(result.receipt.id, result.error)
  > END
  $ api() { /usr/bin/python3 -c "from api import *; $1"; }
  $ api 'print({call.result().id for call in [controller.Submit.future(job(b"a")) for _ in range(8)]})'
  {70001}
  $ api 'many(job(b"a"), job(b"b"), job(b"bad"), job(b"b")); many(job(b"bad"))'
  70001 b''
  70002 b''
  0 b"Invalid qos specification: refused by the site's job_submit.lua\njob_submit.lua says: hello, bad"
  70002 b''
  0 b"Invalid qos specification: refused by the site's job_submit.lua\njob_submit.lua says: hello, bad"

A corrected request is a new one, even under the key of the refused one.

  $ api 'print(controller.Submit(job(b"mended", b"bad")).messages)'
  [b'hello, mended']
  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); weft up --hooks >/dev/null; api 'many(job(b"b"), job(b"c"))'; xargs < seen
  70002 b''
  70004 b''
  a b bad mended c

The script is told the host that a request comes from, and not the one that it names.

  $ sed -i 's/"hello, %s", job.name/"%s", job.alloc_node/' "$WEFT_DIR/etc/job_submit.lua"
  $ [[ $(api 'forged = job(b"d"); forged.submission.spec.submit_host = b"login9"; print(controller.Submit(forged).messages[0].decode())') == $(hostname -s) ]]

A client cannot claim that the script has changed its job.

  $ weft why 70001 | grep -c forged
  0
  [1]
