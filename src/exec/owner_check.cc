#include "exec/owner_check.h"

#include "base/text.h"
#include "os/process.h"

namespace weft {
namespace {

using Clock = UserCache::Clock;
using Kind = LaunchVerdict::Kind;

// How long a job keeps its nodes while the directory does not answer. It is well within the
// shortest time limit, and so brief that the core lengthens the pause before each new attempt.
constexpr std::chrono::seconds kLongestWait(20);

bool HasName(const Owner& owner) { return owner.user != NamelessUser(owner.uid).name; }

// Whether a cached answer may be used while the directory gives no new one. An srun step may use it
// if the owner was confirmed after the job started, so that running jobs outlast an outage. A
// script never starts on an old answer, since its owner may have been deleted since.
bool MayUseOldAnswer(const UserCache::Answer<UserEntry>& user, const Launch& launch) {
  return launch.step && user.value && !user.IsWorthWaitingFor(UserCache::kBriefWait) &&
         Clock::now() - user.asked_at <= Now() - launch.job.start_time + Duration(1);
}

}  // namespace

absl::Status CheckSameUser(const Owner& owner, const UserEntry& now) {
  if (!HasName(owner) || now.name == owner.user) return absl::OkStatus();
  const std::string start = absl::StrCat("the job's owner ", Printable(owner.user));
  return now.gid ? Refused(start, " is gone: uid ", owner.uid.value(), " now belongs to ",
                           Printable(now.name))
                 : absl::NotFoundError(
                       absl::StrCat(start, " is unknown: uid ", owner.uid.value(), " has no user"));
}

absl::Status OwnerCheck::AddOwner(const UserEntry& user, Order& launch) {
  UserCache::Answer<GroupList> groups =
      users_.PollGroups(user, launch.launch->job.spec->owner.gid, listener_);
  if (!groups.value || groups.IsWorthWaitingFor(UserCache::kBriefWait)) return groups.status;
  launch.owner = std::make_shared<OwnerEntry>(OwnerEntry{user.name, user.home, user.shell,
                                                         std::move(groups.value->ids),
                                                         groups.value->may_lack_groups});
  return absl::OkStatus();
}

LaunchVerdict OwnerCheck::OnController(Order& launch, LaunchQueue::TimePoint queued_at) {
  const Owner& owner = launch.launch->job.spec->owner;
  const UserCache::Answer<UserEntry> user = users_.PollUser(owner.uid, queued_at, listener_);
  if (!HasName(owner) && absl::IsNotFound(user.status)) return {Kind::kGo};
  absl::Status known = MayUseOldAnswer(user, *launch.launch) ? absl::OkStatus() : user.status;
  if (known.ok()) {
    // Some services say "no such user" while they are down, so that answer only holds the job.
    if (const absl::Status same = CheckSameUser(owner, *user.value); !same.ok())
      return {Kind::kRefuse, std::string(same.message()),
              absl::IsNotFound(same) ? Remedy::kRequeueAndHold : Remedy::kNone};
    if (user.value->gid) known = AddOwner(*user.value, launch);
  }
  if (known.ok()) return {Kind::kGo};
  if (Clock::now() - queued_at < kLongestWait) return {Kind::kWait};
  return {Kind::kRefuse,
          absl::StrCat("the directory service cannot look up the job's owner ",
                       Printable(owner.user), ": ", known.message()),
          Remedy::kRequeue};
}

LaunchVerdict OwnerCheck::OnNode(Order& launch, LaunchQueue::TimePoint queued_at) {
  const Owner& owner = launch.launch->job.spec->owner;
  if (launch.owner && !(launch.payload && launch.payload->environment.from_login))
    return {Kind::kGo};
  const UserCache::Answer<UserEntry> found = users_.PollUser(owner.uid, queued_at, listener_);
  if (found.IsWorthWaitingFor(UserCache::kBriefWait)) return {Kind::kWait};
  if (launch.owner) {
    // A login environment takes the node's home and shell: on the controller's host the shell is
    // often one that refuses logins.
    if (!found.value || found.value->name != launch.owner->name) return {Kind::kGo};
    auto entry = std::make_shared<OwnerEntry>(*launch.owner);
    entry->home = found.value->home;
    entry->shell = found.value->shell;
    launch.owner = std::move(entry);
    return {Kind::kGo};
  }
  if (!found.value && !absl::IsNotFound(found.status)) return {Kind::kWait};
  UserEntry user = found.value.value_or(NamelessUser(owner.uid));
  if (!user.gid) user.name = owner.user;  // A node need not have entries for its users.
  if (const absl::Status same = CheckSameUser(owner, user); !same.ok())
    return {Kind::kRefuse, std::string(same.message())};
  if (!AddOwner(user, launch).ok()) return {Kind::kWait};
  if (!found.value && HasName(owner)) {
    auto entry = std::make_shared<OwnerEntry>(*launch.owner);
    entry->may_lack_groups = true;
    launch.owner = std::move(entry);
  }
  return {Kind::kGo};
}

}  // namespace weft
