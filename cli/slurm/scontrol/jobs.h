// scontrol's commands that order, tell and watch jobs.
#pragma once

#include "cli/slurm/scontrol/session.h"

namespace weft {

// `scontrol top JOBS`. It raises the nice values of the owner's other jobs, and so gives the owner
// no advantage over anybody else.
absl::Status MoveToTop(Session& session, const Words& words);
absl::Status NotifyJob(Session& session, const Words& words);
absl::Status ListCompleting(Session& session, const Words& words);
// `scontrol wait_job JOB` returns once the job's nodes are ready.
absl::Status AwaitNodes(Session& session, const Words& words);

// These two ask the agent of this node.
absl::Status ListProcesses(Session& session, const Words& words);
absl::Status DescribePid(Session& session, const Words& words);

// `scontrol listjobs [NODE]` and `scontrol liststeps [NODE]`
absl::Status ListJobsOnNode(Session& session, const Words& words);
absl::Status ListStepsOnNode(Session& session, const Words& words);
}  // namespace weft
