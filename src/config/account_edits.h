// What sacctmgr does to the stored accounts.
#pragma once

#include "model/account_tree.h"

namespace weft {

// The key that sets the usage of an association or a QOS, in seconds. It is a command, and is not
// stored as an attribute.
inline constexpr Text kRawUsageKey = "RawUsage";
// The key that renames a user. It is a command too.
inline constexpr Text kNewNameKey = "NewName";

// Checks the names in the edit, and returns it with the names in their stored spelling.
absl::StatusOr<AccountEdit> CheckNames(AccountEdit edit);

// Returns the new stored accounts, for BuildTree to check. Refuses to change or remove what a file
// declares, and names that file and line in the error.
absl::StatusOr<Accounts> ApplyAccountEdit(const AccountTree& tree, const Accounts& stored,
                                          const AccountEdit& edit);

}  // namespace weft
