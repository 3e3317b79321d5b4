// The tree of accounts. It gives jobs their default account, and limits nothing.
#pragma once

#include <string>

#include "base/status.h"
#include "model/accounts.h"

namespace weft {

// The account "root", with the user root in it.
Accounts FirstAccounts();
// Empty if the user is in none.
std::string DefaultAccount(const Accounts& accounts, Text user);
// All of the edit or none. Adding what is there already changes nothing, and is no error.
absl::StatusOr<Accounts> ApplyAccountEdit(Accounts accounts, const AccountEdit& edit);

}  // namespace weft
