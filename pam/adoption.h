// Finds a user's jobs in the agent's spool, and moves the calling process into one. The functions
// throw std::runtime_error with a message for the log.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "exec/login_record.h"

namespace weft::pam {

struct LocalJob {
  uint32_t id = 0;
  LoginNode node;
  std::string record_path;
  std::chrono::nanoseconds started{};
  bool suspended = false;
  bool awaits_prolog = false;  // Its Prolog runs on the node, or has failed there.
};

// The user's jobs on `node`, or on any node of the spool if that is empty. The newest is first.
std::vector<LocalJob> FindJobs(const std::string& spool, const std::string& node, uid_t uid);

// The cgroups bring the job's limits and its device filter.
void EnterCgroups(const LocalJob& job);
// Does nothing if the job has no mount namespace.
void EnterNamespace(const LocalJob& job);

}  // namespace weft::pam
