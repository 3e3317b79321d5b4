// The fields of job_desc that stand for something in a Weft job, under Slurm's names and in its
// units.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lua/slurm_names.h"
#include "lua/value.h"
#include "model/requests.h"

namespace weft {

// A job, or an update of one, while job_submit.lua works on it.
struct JobDraft {
  Submission submission;  // Its nice, priority and hold stay as the user gave them.
  std::shared_ptr<const Payload> payload;  // Never null.
  std::optional<int32_t> nice;
  std::optional<uint32_t> priority;  // Zero holds the job.
  std::string admin_comment;
  std::string caller_host;  // By the connection. The spec's submit_host is only the client's word.
  bool allows_retry = false;  // The script accepts --retry-mem and --retry-time.
  Compatibility release = Compatibility::k2205;
};

struct JobField {
  Text names;  // Blank-separated: the name, and then others for the same field.
  LuaValue (*get)(const JobDraft&);
  absl::Status (*set)(JobDraft&, const LuaValue&);  // Null if the field is read-only.

  Text name() const { return names.substr(0, names.find(' ')); }
};

// Null if there is none.
const JobField* FindJobField(Text name);

// Whether a script means "not set" by this number.
bool MeansUnset(const LuaValue& value);
// Zero if the value is not set.
absl::StatusOr<int64_t> CountOf(const LuaValue& value, int64_t unset = kNoValue);
// The CPUs that the job needs at the least.
int64_t LeastCpus(const ResourceRequest& request);

}  // namespace weft
