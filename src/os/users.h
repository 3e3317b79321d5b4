// The system's users and groups.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/strong.h"

namespace weft {

struct UserEntry {
  std::string name;
  std::string home;
  std::string shell;
  std::string full_name;
  std::optional<Gid> gid;
};

// For a uid without an entry, the name is its number.
UserEntry FindUser(Uid uid);
std::string GroupName(Gid gid);
// `gid`, and the groups that list the user.
std::vector<Gid> GroupsOf(const std::string& user, Gid gid);

// A name or a number.
absl::StatusOr<Uid> ParseUser(const std::string& text);
absl::StatusOr<Gid> ParseGroup(const std::string& text);

}  // namespace weft
