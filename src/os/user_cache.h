// Caches what the directory service says about users and groups. If the service hangs, only the
// user who is being looked up has to wait.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/users.h"

namespace weft {

// The groups of a process that a user starts under a given gid.
struct GroupList {
  std::vector<Gid> ids;            // The given gid comes first.
  std::vector<std::string> names;  // One for each id.
  bool is_member = false;          // The given gid is the user's primary group, or lists the user.
  bool may_lack_groups = false;    // A service failed, and has never answered for this user.
};

// Thread-safe. No call looks anything up on its caller's thread: each look-up has a thread of its
// own, and callers that ask the same question share one look-up.
class UserCache {
 public:
  using Clock = std::chrono::steady_clock;
  // Called on a look-up's thread when the look-up ends, which may be after the cache is destroyed.
  using Listener = std::shared_ptr<const std::function<void()>>;

  // How long an answer is used without asking again.
  static constexpr std::chrono::seconds kLifetime{5};
  // How long to wait for a new answer when an older one is available.
  static constexpr std::chrono::seconds kBriefWait{2};

  template <typename Value>
  struct Answer {
    absl::Status status;         // If it is not ok, the directory failed or has yet to answer.
    std::optional<Value> value;  // The latest answer. It is up to date only if the status is ok.
    Clock::time_point asked_at;  // When the look-up that gave the value began.
    std::optional<Clock::duration> running_for;  // Set while a look-up is under way.

    bool IsWorthWaitingFor(Clock::duration patience) const {
      return !status.ok() && running_for && *running_for < patience;
    }
  };

  UserCache();

  // PollUser and PollGroups start a look-up if one is needed, and return at once. The answer to a
  // look-up that began before `not_before` counts as out of date.
  Answer<UserEntry> PollUser(Uid uid, Clock::time_point not_before, const Listener& listener);
  Answer<GroupList> PollGroups(const UserEntry& user, Gid gid, const Listener& listener);

  // AwaitUser and AwaitGroups wait for the look-up: until it has run for kBriefWait if there is an
  // older answer, and for `patience` if there is none.
  Answer<UserEntry> AwaitUser(Uid uid, Clock::duration patience);
  Answer<GroupList> AwaitGroups(const UserEntry& user, Gid gid, Clock::duration patience);

  // Makes every answer out of date, as a change to /etc/passwd or /etc/group also does.
  void Expire();

 private:
  class Tables;
  std::shared_ptr<Tables> tables_;  // Shared with the look-up threads, which may never end.
};

}  // namespace weft
