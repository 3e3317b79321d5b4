// Accounts, users, associations, QOS and shares as JSON.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "cli/json/schema.h"
#include "config/build_tree.h"
#include "model/usage.h"
#include "model/views.h"

namespace weft {

// What the records of one listing look up in it.
class AccountDirectory {
 public:
  explicit AccountDirectory(const AccountListing& listing);

  const AccountListing& listing() const { return listing_; }
  const EntityIndex& written() const { return written_; }
  // The associations of an account, or of a user.
  std::vector<const ShareView*> AssociationsOf(const Entity& entity) const;
  // The users who coordinate an account, or the accounts that a user coordinates.
  std::vector<std::string> CoordinationOf(const Entity& entity) const;
  std::string ParentOf(Text account) const;
  // The id of the association above, or zero for the root.
  int64_t ParentIdOf(const ShareView& association) const;
  // As in "/science/lab/0-ann/".
  std::string LineageOf(const ShareView& association) const;

 private:
  const AccountListing& listing_;
  EntityIndex written_;
  std::multimap<std::pair<EntityKind, Text>, const ShareView*> associations_;
  // Pairs of names: an account and its coordinator, and the reverse.
  std::map<EntityKind, std::set<std::pair<std::string, std::string>>> coordination_;
};

struct JsonAssociation {
  const AccountDirectory* directory;
  const ShareView* view;

  const Entity& entity() const { return view->entity; }
  bool is_user() const { return view->entity.kind == EntityKind::kMember; }
  static const JsonSchema& Schema();
};

// What `sshare` shows.
struct JsonShares {
  std::vector<JsonAssociation> associations;
  static const JsonSchema& Schema();
};

template <EntityKind kKind>
struct JsonEntity {
  const AccountDirectory* directory;
  const Entity* entity;
  static const JsonSchema& Schema();
};

using JsonAccount = JsonEntity<EntityKind::kAccount>;
using JsonUser = JsonEntity<EntityKind::kUser>;
using JsonQos = JsonEntity<EntityKind::kQos>;
template <>
const JsonSchema& JsonAccount::Schema();
template <>
const JsonSchema& JsonUser::Schema();
template <>
const JsonSchema& JsonQos::Schema();

struct JsonCluster {
  const ClusterView* cluster;
  static const JsonSchema& Schema();
};

}  // namespace weft
