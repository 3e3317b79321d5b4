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
  Duration runtime{};  // Never above its limit, if it has one.
  std::string user;
  std::string account;
  std::string qos;
  std::shared_ptr<const ResourceRequest> request;
  JobId id;  // Orders those of one second, where the source does not.
};

struct Workload {
  std::vector<TraceJob> jobs;
  uint32_t processors = 0;  // Of its machine. Zero if it does not say.
  int64_t skipped = 0;      // Records of jobs that never ran.
  int64_t malformed = 0;
  std::vector<std::string> complaints;  // "LINE: what is wrong", of the first few of those.

  // Requests that are alike are kept once.
  void Add(TraceJob job, ResourceRequest request);
  // One that has ended, from Weft's own history.
  void Add(const Job& job);
  void Reject(size_t line, Text why);
  // Puts the jobs in order of submission.
  void Finish();

  std::map<ResourceRequest, std::shared_ptr<const ResourceRequest>> requests;  // Until then.
};

// Standard Workload Format, or what `sacct -P` prints with its heading. Times of the latter are
// taken to be in `zone`.
absl::StatusOr<Workload> ReadWorkload(Text text, absl::TimeZone zone);

}  // namespace weft
