// Accounts, and the users who belong to them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

// An account if `user` is empty, and otherwise a user's place in one.
struct Association {
  std::string account;
  std::string user;
  std::string parent;  // Of an account.
  std::string description;
  std::string organization;
  uint32_t shares = 1;
  bool is_default = false;  // For this user's jobs that name no account.

  bool operator==(const Association&) const = default;
};

struct Accounts {
  std::vector<Association> associations;
};

// In a removal, an empty account or user stands for all of them.
struct AccountEdit {
  bool remove = false;
  std::vector<Association> associations;
};

}  // namespace weft
