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
  std::optional<Gid> gid;  // Missing for a uid without an entry.
};

// For a uid without an entry, the name is its number.
UserEntry FindUser(Uid uid);
std::string GroupName(Gid gid);
// The same two, but they fail if the last service in nsswitch.conf that was asked says that it
// cannot answer. The code is NotFound for ENOENT, which comes both from a service that is down and
// from one that is listed and was never set up.
absl::StatusOr<UserEntry> LookUpUser(Uid uid);
absl::StatusOr<std::string> LookUpGroupName(Gid gid);
// What FindUser gives for a uid without an entry.
UserEntry NamelessUser(Uid uid);
// `gid`, and the groups that list the user.
std::vector<Gid> GroupsOf(const std::string& user, Gid gid);

// A name or a number.
absl::StatusOr<Uid> ParseUser(const std::string& text);
absl::StatusOr<Gid> ParseGroup(const std::string& text);

}  // namespace weft
