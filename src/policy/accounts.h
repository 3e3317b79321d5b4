// Who belongs to which accounts, and who may change them.
#pragma once

#include <vector>

#include "model/account_tree.h"
#include "model/requests.h"

namespace weft {

// The members that the caller would be, through their groups or as one of everyone, and is not yet.
std::vector<Entity> NewMemberships(const AccountTree& tree, const Caller& caller);
// Fails if the association follows from a group that the caller has since left.
absl::Status CheckStillMember(const Association& association, const Caller& caller);

// The one that the user has chosen; else the first in which they are named, the first of their
// groups', or the first for everyone. A `caller` who is the user shows which groups those are now.
std::string DefaultAccount(const AccountTree& tree, Text user, const Caller& caller);

// Whether the caller may ask for this edit, and whether they may have the tree that it makes.
absl::Status CheckMayEdit(const AccountTree& tree, const Caller& caller, const AccountEdit& edit);
absl::Status CheckMayGrant(const AccountTree& before, const AccountTree& after,
                           const Caller& caller, const AccountEdit& edit);

}  // namespace weft
