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
  kQosFlags,
  kAccountFlags,
  kPreemptMode,
  kAdminLevel
};

inline constexpr Text kUsersAreCoords = "UsersAreCoords";

struct AccountKey {
  Text names;  // Blank-separated. The first is the one that is stored.
  // Which entities have the key: A for accounts, M for members, U for users, Q for QOS.
  Text kinds;
  ValueType type;
  Text heading;
  int width;
  std::optional<std::pair<Scope, Measure>> limit;
  // If set, the key is an old alias for this one TRES of another key. For example, GrpCPUs stands
  // for GrpTRES=cpu.
  Text only_tres;

  Text name() const { return names.substr(0, names.find(' ')); }
  bool IsFor(EntityKind kind) const;
};

std::span<const AccountKey> AccountKeys();

// Finds a key in any letter case, or by a unique prefix if `abbreviated`. Fails with Unimplemented
// for a key that Slurm has and Weft does not.
absl::StatusOr<const AccountKey*> FindAccountKey(EntityKind kind, Text word, bool abbreviated);
// The key under which a value is stored: `key` itself, unless it is an alias with only_tres.
const AccountKey& StoredKey(EntityKind kind, const AccountKey& key);

// Checks a value as the user typed it, and sets it in its canonical spelling. -1 unsets the key.
absl::Status SetAttribute(Entity& entity, const Attribute& typed);

// Checks an account or QOS name, and returns it in lower case.
absl::StatusOr<std::string> ParseAccountName(Text text);
absl::StatusOr<std::string> ParseMemberName(Text text);

// LimitsOf and FlagsOf expect values that SetAttribute has checked.
std::vector<Limit> LimitsOf(const Entity& entity);
QosFlags FlagsOf(const Entity& entity);

struct PreemptWords {
  std::optional<PreemptMode> mode;
  bool within = false;
  bool by_priority = false;
  bool gang = false;
};
absl::StatusOr<PreemptWords> ParsePreemptMode(Text text);

}  // namespace weft
