// Accounts, users and QOS as administrators write them. AccountTree is what they come to.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/status.h"

namespace weft {

inline constexpr Text kRootAccount = "root";
inline constexpr Text kNormalQos = "normal";
// In place of a member's name: everybody, and with this mark in front, everybody in a Unix group.
inline constexpr Text kEveryone = "ALL";
inline constexpr char kGroupMark = '%';

enum class EntityKind : uint8_t {
  kAccount,
  kMember,  // A user's place in an account.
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
  std::string account;    // Of a member.
  std::string partition;  // Of a member that is only for one.
  std::vector<Attribute> attributes;
  std::string origin;
  std::string through;  // The group's member, or everyone's, that this one follows from.
  bool amends = false;  // It only adds keys to one that a file declares, and goes when that does.

  bool operator==(const Entity&) const = default;
  auto Identity() const { return std::tie(kind, name, account, partition); }
  bool StandsForMany() const {
    return kind == EntityKind::kMember && (name == kEveryone || name.starts_with(kGroupMark));
  }
  const Attribute* Find(Text key) const;
  // Empty if it is not set.
  Text Value(Text key) const;
  // An empty value unsets it.
  void Set(Attribute attribute);
  // "account lab", "user ann in lab" and so on.
  std::string Label() const;
};

struct Accounts {
  std::vector<Entity> entities;
};

enum class ChangeKind : uint8_t {
  kAdd,  // Leaves alone what is there already.
  kModify,
  kRemove,
  kPut,  // Adds or modifies.
};

// Keys and values are as typed. A key that ends in + or - adds to a list or takes from it.
struct EntityChange {
  ChangeKind kind = ChangeKind::kAdd;
  Entity entity;
};

// All of it is carried out, or none.
struct AccountEdit {
  std::vector<EntityChange> changes;
};

}  // namespace weft
