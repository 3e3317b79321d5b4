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
// Like FindUser and GroupName, but these fail if the last service that was asked, of those in
// nsswitch.conf, reports an error. ENOENT becomes NotFound; it can come from a service that is
// down, and also from one that is listed but was never set up.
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
