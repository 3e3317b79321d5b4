// Joins what accounts.conf declares with what sacctmgr has stored.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/account_tree.h"

namespace weft {

// Where both set a key, the file counts. The root account and the QOS "normal" always exist. An
// error begins with the file and line, if the fault lies in one.
absl::StatusOr<AccountTree> BuildTree(const Accounts& declared, const Accounts& stored);

// Leaves to the file the entities and keys that it declares, so that they go when it drops them.
// Returns a warning for each stored value that this loses.
std::vector<std::string> YieldToFile(const Accounts& declared, Accounts& stored);

// The entities of a list by their identity. It holds views of their names.
class EntityIndex {
 public:
  explicit EntityIndex(const Accounts& accounts);
  // Null if there is none.
  const Entity* Find(const Entity& like) const;

 private:
  std::map<std::tuple<EntityKind, Text, Text, Text>, const Entity*> entities_;
};

}  // namespace weft
