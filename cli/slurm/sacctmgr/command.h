// One command of sacctmgr's, as in "modify user ann where account=lab set MaxJobs=2".
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "model/accounts.h"
#include "model/requests.h"

namespace weft {

struct ManagerCommand {
  enum class Verb : uint8_t { kAdd, kModify, kDelete, kShow };
  enum class Noun : uint8_t { kAccount, kAssociation, kCluster, kCoordinator, kQos, kTres, kUser };

  Verb verb = Verb::kShow;
  Noun noun = Noun::kAccount;
  // What it is about. The noun's own names are among these. An empty list is any.
  Words accounts;
  Words users;
  Words qos;
  Words partitions;
  Words clusters;
  std::vector<Setting> conditions;  // Further ones.
  std::vector<Setting> settings;
  std::string format;
  bool with_associations = false;
  bool with_coordinators = false;
  bool as_tree = false;

  // Tests its names, and those of the conditions that are keys of its kind.
  absl::StatusOr<bool> Selects(const Entity& entity) const;
};

// Words may be cut short, or have an s at the end.
absl::StatusOr<ManagerCommand> ParseManagerCommand(const Words& words);

}  // namespace weft
