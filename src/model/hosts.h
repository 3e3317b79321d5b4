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
  std::vector<std::string> login_hosts;  // Trusted to make calls for any user but root.
  std::vector<std::string> admin_hosts;  // Trusted to make calls for root too.
  Duration certificate_lifetime = std::chrono::days(30);

  Duration agent_timeout{300};  // Zero: a node that is not responding is never set down.
  bool return_to_service = true;
  std::string fence_program;
  Duration job_lease{};  // The job lease: how long jobs run without a controller. Zero: no limit.

  std::vector<std::string> etcd_servers;
  std::string etcd_credentials;

  bool HasStandby() const { return controllers.size() > 1 && !etcd_servers.empty(); }
};

// A host that has joined the cluster.
struct HostRecord {
  std::string name;
  std::string enrolment;  // The id in all of the host's certificates. Empty once they are revoked.
  Time changed_at;
  // The sequence number of the last change. The host cannot join with a token made before it.
  uint64_t sequence = 0;
  // The name of the reusable token with which it joined. Revoking the host by name clears it.
  std::string token;
};

// A token that admits some compute nodes any number of times. The token itself is not stored.
struct ReusableToken {
  std::string name;
  std::string id;  // Tells it from a revoked token of the same name.
  std::string hosts;
  Time made_at;
  Time expires;           // kNoTime: it does not.
  Time revoked_at;        // kNoTime: it is not revoked.
  uint64_t sequence = 0;  // The sequence number when it was made.
};

struct Hosts {
  std::vector<HostRecord> records;  // Sorted by name.
  std::vector<ReusableToken> tokens;

  // Null if the host has never joined.
  const HostRecord* Find(Text name) const {
    const auto found = std::ranges::partition_point(
        records, [name](const HostRecord& each) { return each.name < name; });
    return found != records.end() && found->name == name ? &*found : nullptr;
  }
};

}  // namespace weft
