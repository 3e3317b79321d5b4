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
  enum class Noun : uint8_t {
    kAccount,
    kAssociation,
    kCluster,
    kCoordinator,
    kQos,
    kTres,
    kUser,
    kConfiguration,
    kResource,
    kWcKey,
    kProblem,
    kReservation,
    kRunawayJob,
    kInstance
  };

  Verb verb = Verb::kShow;
  Noun noun = Noun::kAccount;
  // The names that the command selects, including those that follow the noun. An empty list matches
  // any name.
  Words accounts;
  Words users;
  Words qos;
  Words partitions;
  Words clusters;
  Words resources;                  // Or WCKeys, reservations or TRES.
  Words ids;                        // Of associations, QOS or TRES.
  std::vector<Setting> conditions;  // Conditions on other keys than names.
  std::vector<Setting> settings;
  std::string format;
  bool with_associations = false;
  bool with_coordinators = false;
  bool as_tree = false;
  bool with_sub_accounts = false;
  bool only_defaults = false;   // Only each user's association with their default account.
  bool without_limits = false;  // Only the columns that name each association.
  bool without_parent_limits = false;
  bool without_parent_info = false;  // Neither the parent's name nor its limits.
  bool with_raw_qos = false;         // QOS as it was given, without what is inherited.
  bool with_deleted = false;         // It adds nothing, since nothing that was deleted is kept.

  // Whether the entity matches the names, and the conditions on keys that its kind has.
  absl::StatusOr<bool> Selects(const Entity& entity) const;
};

// Keywords may be abbreviated or plural.
absl::StatusOr<ManagerCommand> ParseManagerCommand(const Words& words);

}  // namespace weft
