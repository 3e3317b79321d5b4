// What the leader knows of its standbys, from their reports.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "model/hosts.h"
#include "weft/agent/service.pb.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

// Thread-safe.
class Standbys {
 public:
  void NoteReport(const v1::StandbyReport& report);
  // Whether the standby has been up to date since it was started. Until then, its lag counts only
  // from that start.
  bool HasCaughtUp(const std::string& name);
  // Lists the leader, whose last batch is `sequence`, and the other SlurmctldHosts if they can
  // stand by.
  v1::Controllers Describe(const HostSettings& hosts, const std::string& leader, uint64_t sequence);

 private:
  struct Heard {
    std::chrono::milliseconds at{};  // By SinceBoot.
    v1::StandbyReport report;
  };

  std::mutex mutex_;
  std::map<std::string, Heard> heard_;
};

}  // namespace weft
