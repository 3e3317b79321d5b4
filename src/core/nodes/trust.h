// Which hosts belong to the cluster, and whom each may speak for.
#pragma once

#include <string>

#include "state/state.h"

namespace weft {

// Whether the configuration names it as a host for users: a login host, an administrators' or a
// controller's.
bool IsRelay(const HostSettings& hosts, Text name);

// Fails unless the host has joined with this enrolment, and is not revoked.
absl::Status CheckEnrolled(const Snapshot& live, Text host, Text enrolment);

enum class TrustLevel : uint8_t {
  kNone,
  kJobOwner,  // A node, for a user who has a job there, without any powers that the user was given.
  kUser,
  kAdministrator,
};
// `privileged` is for root and the controller's own user.
TrustLevel TrustLevelOf(const Snapshot& live, const std::string& host, Uid uid, bool privileged);

// The host's name if the user is its root and it is a node, or else "".
std::string OwnNodeOf(const Snapshot& live, const std::string& host, Uid uid);

// Any earlier certificate of the host becomes void. A token serves each host once: it must be from
// after the host's last change.
absl::Status EnrolHost(State& state, const std::string& name, const std::string& enrolment,
                       uint64_t token_sequence);
absl::Status RevokeHosts(State& state, Text host_list);

}  // namespace weft
