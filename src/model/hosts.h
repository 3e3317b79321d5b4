// The machines of a cluster, and how far each is trusted.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/time.h"

namespace weft {

struct ControllerHost {
  std::string name;
  std::string address;
};

struct HostSettings {
  std::vector<ControllerHost> controllers;
  uint32_t controller_port = 6817;
  uint32_t agent_port = 6818;
  std::vector<std::string> login_hosts;  // They speak for any user but root.
  std::vector<std::string> admin_hosts;  // And these for root too.
  Duration certificate_lifetime = std::chrono::days(30);

  Duration agent_timeout{300};  // Zero: a silent node is never marked down.
  bool return_to_service = true;
  std::string fence_program;
  Duration lease{};  // Zero: jobs have none.

  std::vector<std::string> etcd_servers;
  std::string etcd_credentials;

  bool HasStandby() const { return controllers.size() > 1 && !etcd_servers.empty(); }
};

// A host that has joined.
struct HostRecord {
  std::string name;
  std::string enrolment;  // Its certificates carry this. Empty once they are revoked.
  Time changed_at;
  uint64_t sequence = 0;  // Of that change. A token from before it is of no use to this host.
};

struct Hosts {
  std::vector<HostRecord> records;  // By name.

  // Null if it has never joined.
  const HostRecord* Find(Text name) const {
    const auto found = std::ranges::partition_point(
        records, [name](const HostRecord& each) { return each.name < name; });
    return found != records.end() && found->name == name ? &*found : nullptr;
  }
};

}  // namespace weft
