// Joins what accounts.conf declares with what sacctmgr has stored.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/account_tree.h"

namespace weft {

// Where both set a key, the file wins. The root account and the QOS "normal" always exist. An error
// in a file begins with FILE:LINE. The tree's merged.ids are those of `stored`, and any new ones.
absl::StatusOr<AccountTree> BuildTree(const Accounts& declared, const Accounts& stored);

// Removes from `stored` whatever the file declares too, so that it disappears if it is later
// deleted from the file. Returns a warning for each stored value that is lost.
std::vector<std::string> YieldToFile(const Accounts& declared, Accounts& stored);

// Finds the entities of a list by their identity. The list must outlive the index.
class EntityIndex {
 public:
  explicit EntityIndex(const Accounts& accounts);
  // Null if there is none.
  const Entity* Find(const Entity& like) const;

 private:
  std::map<std::tuple<EntityKind, Text, Text, Text>, const Entity*> entities_;
};

}  // namespace weft
