// The journal of a controller that leads: a batch goes to etcd, if that still has it as the leader,
// and then to its own database.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "failover/shared_log.h"
#include "store/journal.h"

namespace weft {

// Called from another thread once the lead can no longer be counted on.
using Deposition = std::function<void(const absl::Status& cause)>;

// Claims the lead, with `board` as last seen. `local` is taken only on success. The lead is given
// up when the result is destroyed.
absl::StatusOr<std::unique_ptr<Journal>> TakeLead(SharedLog& log, const std::string& name,
                                                  LeaderState leader_state,
                                                  std::unique_ptr<Journal>& local,
                                                  Deposition deposed);

}  // namespace weft
