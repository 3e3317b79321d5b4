// Opens a job to SSH sessions, and closes it. A session joins the cgroup of the step that lasts for
// the whole job, and so is killed with that step.
#pragma once

#include "os/file.h"
#include "weft/agent/spool.pb.h"

namespace weft {

// Writes the step's login record, if its spec names one. The step's cgroups must exist. The paths
// in `job_namespace` count as valid for as long as this process keeps the returned descriptor.
absl::StatusOr<Fd> AllowLogins(const spool::ShepherdSpec& spec,
                               const spool::JobNamespace& job_namespace = {});
// Removes the record, and the bars that failed Prologs have left. Sessions that have begun go on.
void RefuseLogins(const spool::ShepherdSpec& spec);

}  // namespace weft
