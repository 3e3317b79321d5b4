// Archives and purges old records, as the configuration says. It finds and archives them on a
// thread of its own, and has the core commit their deletion in small slices.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/controller/services/service_context.h"
#include "os/periodic.h"
#include "store/purge_planner.h"
#include "store/state_folder.h"

namespace weft {

class Purger {
 public:
  Purger(ServiceContext& services, const StateFolder& folder)
      : services_(services), folder_(folder) {}
  Purger(const Purger&) = delete;
  Purger& operator=(const Purger&) = delete;
  ~Purger() { stopping_ = true; }

  // Purges what these settings make due, on the caller's thread. Returns a line for each kind of
  // record of which it has purged any.
  absl::StatusOr<std::vector<std::string>> SweepNow(const Settings& settings);

 private:
  // For each kind of record that has a rule: what has been purged, in a line that is empty if there
  // was nothing.
  using Outcomes = std::map<RecordKind, absl::StatusOr<std::string>>;

  void SweepIfDue();
  Outcomes SweepAll(const Settings& settings);
  absl::StatusOr<std::string> Sweep(const Settings& settings, RecordKind kind, RetentionRule rule,
                                    Time now);
  bool Stops() const { return stopping_ || services_.stopping; }
  absl::Status CheckPartsAreGone(const Purge& purge);
  absl::Status CatchUpContentUses();
  absl::Status Commit(Purge purge, Time until);

  ServiceContext& services_;
  const StateFolder& folder_;
  std::mutex sweeping_;  // Guards the next two.
  std::unique_ptr<Database> database_;
  // The jobs that ended before these times have no environment, script or steps left.
  std::map<RecordKind, Time> swept_until_;
  std::chrono::milliseconds swept_at_{};
  std::map<RecordKind, absl::Status> logged_failures_;
  std::atomic<bool> stopping_ = false;
  Periodic timer_{Duration(1), [this] { SweepIfDue(); }};
};

}  // namespace weft
