// The keys of `scontrol update JobId=...`, and what each does to a copy of a job.
#pragma once

#include <string>
#include <vector>

#include "core/jobs/job_update.h"

namespace weft {

inline constexpr Text kAdminCommentKey = "AdminComment";
inline constexpr Text kDependencyKey = "Dependency";

// Copies of a job's parts, to be checked together once every setting is in.
struct JobEdit {
  const Caller& caller;
  const Settings& settings;
  Time now;
  Job job;
  JobSpec spec;
  ResourceRequest request;
  JobUpdate& update;
  bool raises_own_limit = false;
  std::vector<Slot> departing;  // The nodes that a running job gives back.
};

absl::Status ApplySetting(JobEdit& edit, const Setting& setting);

std::vector<std::string> JobKeyNames();

}  // namespace weft
