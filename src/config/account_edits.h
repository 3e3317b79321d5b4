// What sacctmgr does to the stored accounts.
#pragma once

#include "model/account_tree.h"

namespace weft {

// Sets the usage of an association or a QOS, in seconds. It is an order, and is not stored.
inline constexpr Text kRawUsageKey = "RawUsage";

// The edit with its names checked and in their stored spelling.
absl::StatusOr<AccountEdit> CheckNames(AccountEdit edit);

// Returns the new stored accounts, for BuildTree to check. Refuses to change or remove what a file
// declares, and names the line.
absl::StatusOr<Accounts> ApplyAccountEdit(const AccountTree& tree, const Accounts& stored,
                                          const AccountEdit& edit);

}  // namespace weft
