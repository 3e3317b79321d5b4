// What a controller does until it becomes the leader.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "failover/shared_log.h"
#include "os/file.h"
#include "store/state_folder.h"
#include "tls/authority.h"

namespace weft {

struct StandbyContext {
  std::string name;  // This controller's SlurmctldHost.
  const HostSettings& hosts;
  const StateFolder& folder;
  const Authority& authority;
  SharedLog& log;
  std::function<absl::StatusOr<Fd>()> open_socket;  // For the commands of this host's users.
};

// Copies the leader's commits until there is no leader, then takes over and returns the journal to
// commit to. `pause` sleeps between two polls of etcd. If it returns true, StandBy returns null.
absl::StatusOr<std::unique_ptr<Journal>> StandBy(const StandbyContext& self,
                                                 std::unique_ptr<Journal> local,
                                                 absl::FunctionRef<bool()> pause);

}  // namespace weft
