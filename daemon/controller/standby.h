// A controller's life until it leads.
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "failover/shared_log.h"
#include "store/state_folder.h"
#include "tls/authority.h"

namespace weft {

struct Candidacy {
  std::string name;
  const HostSettings& hosts;
  const StateFolder& folder;
  const Authority& authority;
  SharedLog& log;
};

// Follows the leader until there is none, and then returns the journal to lead with. `pause` waits
// a moment, and says whether to give up, in which case the result is null.
absl::StatusOr<std::unique_ptr<Journal>> StandBy(const Candidacy& self,
                                                 std::unique_ptr<Journal> local,
                                                 absl::FunctionRef<bool()> pause);

}  // namespace weft
