fixture: tiny

The example of the manual, with the command that it gives for the modules.

  $ cp -r "$REPOSITORY/proto" "$REPOSITORY/examples" .; eval "$(sed -n 's/^    \(.*python_out.*\)/\1/p' "$REPOSITORY/docs/reference/api.md")"
  $ PYTHONPATH=. /usr/bin/python3 examples/client.py 'echo hello; exit 4'; cat slurm-70001.out
  70001 JOB_STATE_PENDING
  70001 JOB_STATE_RUNNING
  70001 JOB_STATE_FAILED
  it exited with status 4
  hello

SubmitMany takes or refuses each job by itself, and knows a repeated key within one call.

  $ cat > many.py <<'END'
  > import grpc, os
  > from weft.v1 import controller_pb2 as api, controller_pb2_grpc as services
  > controller = services.ControllerStub(grpc.insecure_channel("unix:" + os.path.dirname(os.environ["SLURM_CONF"]) + "/weft.sock"))
  > def job(key, partition=b"main"):
  >     return {"submission": {"spec": {"work_dir": b"/"}, "request": {"partitions": [partition]}, "hold": True, "idempotency_key": key}, "payload": {"script": b"#!/bin/sh"}}
  > for result in controller.SubmitMany(api.SubmitRequests(requests=[job(b"a"), job(b"b", b"none"), job(b"c"), job(b"a")])).results:
  >     print(result.receipt.id, result.code, result.error[:22])
  > for count, metadata in (1001, []), (1, [("weft-anonymous", "1")]):
  >     try: controller.SubmitMany(api.SubmitRequests(requests=[job(b"")] * count), metadata=metadata)
  >     except grpc.RpcError as error: print(error.details())
  > for brief in False, True:
  >     print([view.job.HasField("request") for part in controller.ListJobs(api.JobQuery(filter={"states": [0]}, brief=brief)) for view in part.jobs])
  > END
  $ /usr/bin/python3 many.py
  70002 0 b''
  0 3 b'Invalid partition name'
  70003 0 b''
  70002 0 b''
  Invalid request: it has 1001 jobs, and the limit is 1000
  Access/permission denied: an anonymous call can only look
  [True, True]
  [True, False]
