// The journal of the leading controller. A batch is written first to etcd, which accepts it only
// while this controller is the leader, and then to the local database.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "failover/shared_log.h"
#include "store/journal.h"

namespace weft {

// Called from another thread once this controller cannot be sure that it still leads.
using OnLeadLost = std::function<void(const absl::Status& cause)>;

// Becomes the leader, provided that etcd still matches `seen`. Takes ownership of `local`
// only on success. Destroying the result gives up the lead.
absl::StatusOr<std::unique_ptr<Journal>> TakeLead(SharedLog& log, const std::string& name,
                                                  LeaderState seen, std::unique_ptr<Journal>& local,
                                                  OnLeadLost deposed);

}  // namespace weft
