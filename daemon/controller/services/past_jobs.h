// Adds ended jobs to the controller's history, for `weft import` and `sacctmgr archive load`.
#pragma once

#include <vector>

#include "daemon/controller/services/client_call.h"

namespace weft {

struct PastJob {
  Job job;
  std::vector<Step> steps;
  bool is_stored = false;  // History has the job's own record, and only its steps are added.
};

// Stores them in batches so small that other users do not notice. `action` is for the audit trail.
absl::Status StorePastJobs(const ClientCall& call, Text action, const std::vector<PastJob>& jobs);

}  // namespace weft
