// The keys of accounts, users and QOS, which accounts.conf and sacctmgr share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/account_tree.h"

namespace weft {

enum class ValueType : uint8_t {
  kText,
  kName,
  kNames,
  kCount,
  kShares,
  kFactor,
  kWall,
  kSeconds,
  kTres,
  kFlags,
  kPreemptMode,
  kAdminLevel
};

struct AccountKey {
  Text names;  // Blank-separated. The first is the one that is stored.
  Text kinds;  // Which entities have it: A for accounts, M for members, U for users, Q for QOS.
  ValueType type;
  Text heading;
  int width;
  std::optional<std::pair<Scope, Measure>> limit;
  // If set, it is an older way to name this one resource under the key for the same limit.
  Text only_tres;

  Text name() const { return names.substr(0, names.find(' ')); }
  bool IsFor(EntityKind kind) const;
};

std::span<const AccountKey> AccountKeys();

// In any letter case. A key may be cut short if `abbreviated`. Unimplemented for a key that Slurm
// has and Weft does not.
absl::StatusOr<const AccountKey*> FindAccountKey(EntityKind kind, Text word, bool abbreviated);
// The key under which one with only_tres is stored, and otherwise the key itself.
const AccountKey& StoredKey(EntityKind kind, const AccountKey& key);

// Sets a value as it was typed, in the one spelling that is stored. -1 unsets it.
absl::Status SetAttribute(Entity& entity, const Attribute& typed);

// In lower case.
absl::StatusOr<std::string> ParseAccountName(Text text);
absl::StatusOr<std::string> ParseMemberName(Text text);

// These read stored values.
std::vector<Limit> LimitsOf(const Entity& entity);
QosFlags FlagsOf(const Entity& entity);

struct PreemptWords {
  std::optional<PreemptMode> mode;
  bool within = false;
  bool by_priority = false;
  bool gang = false;
};
absl::StatusOr<PreemptWords> ParsePreemptMode(Text text);
// As a time limit is written, but exact to the second.
absl::StatusOr<Duration> ParseExactDuration(Text text);

}  // namespace weft
