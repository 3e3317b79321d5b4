// What the leader knows of its standbys, from their reports.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "model/hosts.h"
#include "model/trigger.h"
#include "os/process.h"
#include "weft/agent/service.pb.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

// Thread-safe.
class Standbys {
 public:
  // Returns the answer to the report.
  v1::StandbyOrders NoteReport(const v1::StandbyReport& report);
  // Each later answer tells its standby to shut down.
  void OrderShutdown();
  // Whether every standby that is up has had such an answer.
  bool HaveHeardOfShutdown();
  // Whether the standby has been up to date since it was started. Until then, its lag counts only
  // from that start.
  bool HasCaughtUp(const std::string& name);
  // Lists the leader, whose last batch is `sequence`, and the other SlurmctldHosts if they can
  // stand by.
  v1::Controllers Describe(const HostSettings& hosts, const std::string& leader, uint64_t sequence);

  // The same list, for triggers.
  std::vector<ControllerSighting> Sight(const HostSettings& hosts, const std::string& leader,
                                        uint64_t epoch);
  // False for the first moments of a lead, in which a standby that is up may not have reported yet.
  bool HasWaitedForReports() const;

 private:
  struct Heard {
    std::chrono::milliseconds at{};  // By SinceBoot.
    v1::StandbyReport report;
    bool was_told_to_shut_down = false;
  };

  std::chrono::milliseconds made_at_ = SinceBoot();
  std::mutex mutex_;
  std::map<std::string, Heard> heard_;
  bool orders_shutdown_ = false;
};

}  // namespace weft
