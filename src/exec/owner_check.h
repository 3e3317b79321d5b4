// Checks at launch that a job's uid still belongs to the user who submitted it, and finds that
// user's groups.
#pragma once

#include "node/launch_queue.h"
#include "os/user_cache.h"

namespace weft {

// Fails if `now`, the entry of the owner's uid, is not that of the user who submitted the job. The
// code is NotFound if the uid has no entry any more. An owner who had none has no name to compare.
absl::Status CheckSameUser(const Owner& owner, const UserEntry& now);

// Neither check waits. When one says to wait, it is worth repeating once `listener` has been
// called, and in any case after a second.
class OwnerCheck {
 public:
  OwnerCheck(UserCache& users, std::function<void()> listener)
      : users_(users),
        listener_(std::make_shared<const std::function<void()>>(std::move(listener))) {}

  // Adds the owner's entry to a launch that may go, unless the controller's host has none.
  LaunchVerdict OnController(Order& launch, LaunchQueue::TimePoint queued_at);
  // Adds the entry if the controller sent none, which a controller of an earlier release never
  // does.
  LaunchVerdict OnNode(Order& launch, LaunchQueue::TimePoint queued_at);

 private:
  // Fails if the groups are not known yet.
  absl::Status AddOwner(const UserEntry& user, Order& launch);

  UserCache& users_;
  UserCache::Listener listener_;
};

}  // namespace weft
