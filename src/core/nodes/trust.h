// Which hosts belong to the cluster, and whom each may speak for.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Whether the configuration names the host among LoginHosts, AdminHosts or the controllers.
bool IsRelay(const HostSettings& hosts, Text name);

// Fails unless the host has joined with this enrolment, and is not revoked.
absl::Status CheckEnrolled(const Snapshot& live, Text host, Text enrolment);

enum class TrustLevel : uint8_t {
  kNone,
  kJobOwner,  // A node speaks for a user who has a job there, but without that user's rights as an
              // operator or coordinator.
  kUser,
  kAdministrator,
};
// How far the host is trusted to speak for this user. `privileged` is true for root and the
// controller's own user.
TrustLevel TrustLevelOf(const Snapshot& live, const std::string& host, Uid uid, bool privileged);

// Returns the host's name if the host is a node and the user is root, and otherwise "".
std::string OwnNodeOf(const Snapshot& live, const std::string& host, Uid uid);

// Admits a host, and voids any earlier certificate of it. A token works only once for each host: it
// must have been made after the host last joined or was revoked.
absl::Status EnrolHost(State& state, const std::string& name, const std::string& enrolment,
                       uint64_t token_sequence);
absl::Status RevokeHosts(State& state, Text host_list);

// `token` has its name, id, hosts and expiry. The hosts need not be nodes yet.
absl::Status AddReusableToken(State& state, ReusableToken token);
// Admits a compute node that shows a reusable token, and voids any earlier certificate of it.
absl::Status EnrolNode(State& state, const std::string& name, const std::string& enrolment,
                       Text token_id);
// Revokes a reusable token, and the hosts that have joined with it.
absl::Status RevokeToken(State& state, Text name);

}  // namespace weft
