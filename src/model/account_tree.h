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

// Whose jobs a limit is about.
enum class Scope : uint8_t {
  kJob,
  kNode,      // One job's part of a node.
  kJobFloor,  // The least that a job may ask for.
  kUser,      // Of an association: its own jobs.
  kAccount,
  kGroup,  // All jobs of the QOS, or of the association and those below it.
};

enum class Measure : uint8_t {
  kJobs,
  kSubmitted,
  kWall,  // In seconds.
  kTres,
  kTresMinutes,     // Of a job: asked for. Of a group: used.
  kTresRunMinutes,  // What running jobs have left.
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

// The position of an association in the tree, or of a QOS in its list.
using HolderIndex = uint32_t;
inline constexpr HolderIndex kNoHolder = UINT32_MAX;

struct Association {
  std::string account;
  std::string user;  // Empty for the account's own.
  std::string partition;
  std::string through;  // As in Entity.
  HolderIndex parent = kNoHolder;
  std::vector<HolderIndex> children;
  uint32_t shares = 1;
  bool shares_of_parent = false;
  uint32_t priority = 0;
  std::set<std::string> qos;
  std::string default_qos;
  std::vector<Limit> limits;  // Its own, and those of its ancestors that are not for a group.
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
};

struct Qos {
  std::string name;
  uint32_t priority = 0;
  QosFlags flags;
  double usage_factor = 1;
  std::vector<Limit> limits;

  std::vector<HolderIndex> preempts;
  std::optional<PreemptMode> preempt_mode;  // Otherwise the cluster's.
  bool preempts_within = false;
  bool preempts_by_priority = false;
  Duration grace_time{};
  std::optional<Duration> exempt_time;
  // The length of the longest chain of other QOS that ends in preempting this one.
  uint32_t depth = 0;
};

enum class AdminLevel : uint8_t { kNone, kOperator, kAdministrator };

struct UserRecord {
  std::string default_account;  // Empty if they have chosen none.
  std::string default_wckey;
  AdminLevel level = AdminLevel::kNone;
  std::vector<std::string> coordinates;
  std::vector<HolderIndex> associations;
};

// Adding members at the end of the entities moves no association.
struct AccountTree {
  Accounts merged;  // What the file declares, and then what sacctmgr has added.
  std::vector<Association> associations;  // The root is first, and parents come before children.
  std::vector<Qos> qos;
  std::map<std::string, HolderIndex, std::less<>> accounts;
  std::map<std::string, UserRecord, std::less<>> users;
  std::vector<Entity> open_memberships;  // Those of groups, and then those of everyone.
  uint32_t highest_priority = 0;
  uint32_t highest_qos_priority = 0;

  // These return kNoHolder if there is none.
  HolderIndex FindAccount(Text name) const;
  HolderIndex FindQos(Text name) const;
  // The user's association for this partition, or else the one for any.
  HolderIndex FindMember(Text user, Text account, Text partition) const;
  const UserRecord* FindUser(Text name) const;
  // Whether the association is the account's, or lies below it.
  bool IsWithin(HolderIndex association, Text account) const;
  // Each account, its users, and then the accounts below it.
  std::vector<HolderIndex> InOrder() const;
};

}  // namespace weft
