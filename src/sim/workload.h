// The jobs that a replay submits.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "model/job.h"

namespace weft {

struct TraceJob {
  std::string label;
  Time submit;
  Duration runtime{};  // Never above the job's time limit, if it has one.
  std::string user;
  std::string account;
  std::string qos;
  std::shared_ptr<const ResourceRequest> request;
  JobId id;  // Orders jobs submitted in the same second, if the source is not in order.
};

struct Workload {
  std::vector<TraceJob> jobs;
  uint32_t processors = 0;  // The size of the traced machine. Zero if the trace does not say.
  int64_t skipped = 0;      // Records of jobs that never ran.
  int64_t malformed = 0;
  // "LINE: what is wrong", for the first few malformed records.
  std::vector<std::string> complaints;

  // Jobs with equal requests share one copy.
  void Add(TraceJob job, ResourceRequest request);
  // Adds a job from Weft's own history, or counts it as skipped unless it ran and has ended.
  void Add(const Job& job);
  void Reject(size_t line, Text why);
  // Puts the jobs in order of submission.
  void Finish();

  std::map<ResourceRequest, std::shared_ptr<const ResourceRequest>> requests;  // Cleared by Finish.
};

// Reads Standard Workload Format, or the output of `sacct -P` with its heading. sacct's times are
// taken to be in `zone`.
absl::StatusOr<Workload> ReadWorkload(Text text, absl::TimeZone zone);

}  // namespace weft
