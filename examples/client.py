#!/usr/bin/env python3
"""Submit a command over Weft's gRPC API, follow the job to its end, and say why it ended.

Usage: client.py COMMAND
The modules under weft.v1 are generated; docs/reference/api.md says how.
"""

import os
import sys
import uuid
from pathlib import Path

import grpc
from weft.v1 import controller_pb2 as api
from weft.v1 import controller_pb2_grpc as services
from weft.v1 import job_pb2 as jobs


def main(command: str) -> int:
    socket = Path(os.environ["SLURM_CONF"]).with_name("weft.sock")
    controller = services.ControllerStub(grpc.insecure_channel(f"unix:{socket}"))

    # Taken first, so that no event of the job can be missed.
    cursor = next(controller.WatchJobs(api.WatchRequest())).cursor
    receipt = controller.Submit(api.SubmitRequest(
        submission=api.Submission(
            spec=jobs.JobSpec(name=b"example", work_dir=os.getcwdb()),
            request=jobs.ResourceRequest(time_limit=300),
            idempotency_key=uuid.uuid4().bytes),
        payload=jobs.Payload(
            script=f"#!/bin/sh\n{command}\n".encode(),
            environment=jobs.Environment(variables=[b"PATH=/usr/bin:/bin"], umask=0o022))))

    for part in controller.WatchJobs(api.WatchRequest(after=cursor, jobs=[b"%d" % receipt.id], follow=True)):
        for event in part.events:
            print(receipt.id, jobs.JobState.Name(event.state))
            if event.state >= jobs.JOB_STATE_COMPLETED:
                print(controller.ExplainJob(jobs.JobRef(id=receipt.id)).jobs[0].findings[0].text.decode())
                return int(event.state != jobs.JOB_STATE_COMPLETED)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
