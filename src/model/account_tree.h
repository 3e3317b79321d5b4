// The tree of associations and the QOS, with inheritance worked out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/accounts.h"
#include "model/policy.h"
#include "model/tres.h"

namespace weft {

// Which jobs a limit applies to.
enum class Scope : uint8_t {
  kJob,
  kNode,      // One job's part of a node.
  kJobFloor,  // A minimum that each job must ask for.
  kUser,      // One user's jobs in a QOS, or an association's own jobs.
  kAccount,
  kGroup,  // All jobs of the QOS, or of the association and its descendants.
};

enum class Measure : uint8_t {
  kJobs,
  kSubmitted,
  kWall,  // In seconds.
  kTres,
  kTresMinutes,     // For a job, the minutes it asks for. For a group, the minutes used.
  kTresRunMinutes,  // The TRES-minutes that running jobs have left.
  kAccruing,        // The waiting jobs that gain priority with age.
  kFairShare,       // The fair share of the job's association, from 0 to 1.
};

struct Limit {
  Scope scope = Scope::kJob;
  Measure measure = Measure::kJobs;
  Text key;  // Such as "MaxTRESPerUser".
  std::string tres;
  double value = 0;

  bool SameKind(const Limit& other) const {
    return scope == other.scope && measure == other.measure && tres == other.tres;
  }
};

// The position of an association in AccountTree::associations, or of a QOS in AccountTree::qos.
using HolderIndex = uint32_t;
inline constexpr HolderIndex kNoHolder = UINT32_MAX;

struct Association {
  std::string account;
  std::string user;  // Empty for the association of the account itself.
  std::string partition;
  std::string through;  // See Entity::through.
  HolderIndex parent = kNoHolder;
  std::vector<HolderIndex> children;
  uint32_t shares = 1;
  bool shares_of_parent = false;
  uint32_t priority = 0;
  std::optional<uint32_t> min_planned_priority;  // MinPrioThreshold
  std::set<std::string> qos;
  std::string default_qos;
  bool users_coordinate = false;  // UsersAreCoords, on its account or on one above.
  // The association's own limits, and those that it inherits. Grp* limits are not inherited.
  std::vector<Limit> limits;
  uint32_t id = 0;  // See Accounts::ids.
};

struct QosFlags {
  bool deny_on_limit = false;
  bool over_partition_qos = false;
  bool lifts_time_limit = false;
  bool lifts_max_nodes = false;
  bool lifts_min_nodes = false;
  bool no_decay = false;
  bool no_reserve = false;
  bool requires_reservation = false;
  bool relative = false;  // The limits on counts of TRES are percentages.
  bool usage_factor_safe = false;
  bool enforces_usage_threshold = false;
};

struct Qos {
  std::string name;
  uint32_t priority = 0;
  QosFlags flags;
  double usage_factor = 1;
  double limit_factor = 1;  // Multiplies the TRES counts that its jobs' associations allow.
  double usage_threshold =
      0;  // The least fair share with which a job starts, if a flag enforces it.
  std::optional<uint32_t> min_planned_priority;  // MinPrioThreshold
  std::vector<Limit> limits;

  std::vector<HolderIndex> preempts;
  std::optional<PreemptMode> preempt_mode;  // If unset, the cluster's mode applies.
  bool preempts_within = false;
  bool preempts_by_priority = false;
  Duration grace_time{};
  std::optional<Duration> exempt_time;
  // The length of the longest chain of preemptions that ends at this QOS: 0 if no other QOS may
  // preempt it, and otherwise one more than the deepest QOS that may.
  uint32_t depth = 0;
  uint32_t id = 0;  // See Accounts::ids.
};

enum class AdminLevel : uint8_t { kNone, kOperator, kAdministrator };

struct UserRecord {
  std::string default_account;  // Empty if the user has chosen none.
  std::string default_wckey;
  AdminLevel level = AdminLevel::kNone;
  std::vector<std::string> coordinates;
  std::vector<HolderIndex> associations;
};

// Appending members to the list of entities does not change the index of any existing association.
struct AccountTree {
  Accounts merged;  // The entities of accounts.conf, followed by those added with sacctmgr.
  std::vector<Association> associations;  // The root is first, and parents come before children.
  std::vector<Qos> qos;
  std::map<std::string, HolderIndex, std::less<>> accounts;
  std::map<std::string, UserRecord, std::less<>> users;
  // The memberships that stand for many users: first those of Unix groups, then those of ALL.
  std::vector<Entity> open_memberships;
  uint32_t highest_priority = 0;
  uint32_t highest_qos_priority = 0;

  // FindAccount, FindQos and FindMember return kNoHolder if there is no match.
  HolderIndex FindAccount(Text name) const;
  HolderIndex FindQos(Text name) const;
  // The user's association in the account for this partition, or else the one without a partition.
  HolderIndex FindMember(Text user, Text account, Text partition) const;
  const UserRecord* FindUser(Text name) const;
  // Whether the association belongs to the account or to one of its descendants.
  bool IsWithin(HolderIndex association, Text account) const;
  // All associations, depth first: each account, then its users, then its sub-accounts.
  std::vector<HolderIndex> InOrder() const;
};

}  // namespace weft
