// Who belongs to which accounts, and who may change them.
#pragma once

#include <vector>

#include "model/account_tree.h"
#include "model/requests.h"

namespace weft {

// The memberships that the caller is entitled to, through a group or Users=ALL, but does not have
// yet.
std::vector<Entity> NewMemberships(const AccountTree& tree, const Caller& caller);
// Fails if the association follows from a group that the caller has since left.
absl::Status CheckStillMember(const Association& association, const Caller& caller);

// The user's DefaultAccount if it is set. Otherwise their first account, preferring one that names
// them, then one for a group of theirs, then one for everyone. If `caller` is that user, the
// accounts of groups that they have left come last.
std::string DefaultAccount(const AccountTree& tree, Text user, const Caller& caller);

// CheckMayEdit tests that the caller may change these entities at all. CheckMayGrant tests that the
// resulting tree grants no more than the caller may grant.
absl::Status CheckMayEdit(const AccountTree& tree, const Caller& caller, const AccountEdit& edit);
absl::Status CheckMayGrant(const AccountTree& before, const AccountTree& after,
                           const Caller& caller, const AccountEdit& edit);

}  // namespace weft
