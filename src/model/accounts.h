// Accounts, users and QOS as administrators write them. An AccountTree is built from them.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/status.h"

namespace weft {

inline constexpr Text kRootAccount = "root";
inline constexpr Text kNormalQos = "normal";
// A member named ALL stands for every user, and one named %GROUP for every user in that Unix group.
inline constexpr Text kEveryone = "ALL";
inline constexpr char kGroupMark = '%';

enum class EntityKind : uint8_t {
  kAccount,
  kMember,  // A user's membership of an account.
  kUser,
  kQos,
};

struct Attribute {
  std::string key;
  std::string value;
  std::string origin;  // "FILE:LINE" if a file declares it.
  bool operator==(const Attribute&) const = default;
};

struct Entity {
  EntityKind kind = EntityKind::kAccount;
  std::string name;
  std::string account;    // Set only for a member.
  std::string partition;  // Set only for a member that is restricted to one partition.
  std::vector<Attribute> attributes;
  std::string origin;
  // For a member that was created from a %GROUP or ALL membership, the name of that membership.
  std::string through;
  // The entity only adds keys to one that a file declares, and is dropped when that one is.
  bool amends = false;
  // Of an association or a QOS, in a tree's merged entities and in Accounts::ids. Otherwise zero.
  uint32_t id = 0;

  bool operator==(const Entity&) const = default;
  auto Identity() const { return std::tie(kind, name, account, partition); }
  bool StandsForMany() const {
    return kind == EntityKind::kMember && (name == kEveryone || name.starts_with(kGroupMark));
  }
  const Attribute* Find(Text key) const;
  // Empty if the key is not set.
  Text Value(Text key) const;
  // An empty value removes the key.
  void Set(Attribute attribute);
  // "account lab", "user ann in lab" and so on.
  std::string Label() const;
};

struct Accounts {
  std::vector<Entity> entities;
  // Every association and QOS that there has ever been, with only its names and its id. So an id is
  // never given to another, and one that is deleted and added again gets its old id back.
  std::vector<Entity> ids;
};

enum class ChangeKind : uint8_t {
  kAdd,  // Leaves an existing entity unchanged.
  kModify,
  kRemove,
  kPut,  // Adds or modifies.
};

// Keys and values are as the user typed them. A key that ends in + adds to a list, and one that
// ends in - removes from it.
struct EntityChange {
  ChangeKind kind = ChangeKind::kAdd;
  Entity entity;
};

// The changes are applied atomically: all or none.
struct AccountEdit {
  std::vector<EntityChange> changes;
};

}  // namespace weft
