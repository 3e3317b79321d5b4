#include "daemon/controller/callers.h"

#include <unistd.h>

#include <algorithm>

#include "core/trust.h"
#include "os/users.h"
#include "policy/access.h"

namespace weft {
namespace {

constexpr uint32_t kNobody = UINT32_MAX;  // No process has this id.

}  // namespace

bool IsPrivileged(Uid uid) { return uid == Uid(0) || uid == Uid(geteuid()); }

absl::StatusOr<Caller> Identify(const Snapshot& live, const Origin& origin) {
  if (!origin.user)
    return absl::UnauthenticatedError("Access/permission denied: the caller is unknown");
  const auto [uid, gid] = *origin.user;
  Voice voice = IsPrivileged(uid) ? Voice::kAdministrator : Voice::kUser;
  if (origin.remote) {
    WEFT_RETURN_IF_ERROR(CheckEnrolled(live, origin.host, origin.enrolment));
    voice = VoiceOf(live, origin.host, uid, IsPrivileged(uid));
  }
  if (voice == Voice::kNone || origin.anonymous)
    return Caller{.owner = {Uid(kNobody), Gid(kNobody)}, .only_asks = true};

  const UserEntry user = FindUser(uid);
  // The kernel vouches for a local caller's group. A host could name any.
  if (origin.remote && voice != Voice::kAdministrator &&
      (user.gid ? std::ranges::count(GroupsOf(user.name, *user.gid), gid) == 0
                : gid.value() != uid.value()))
    return Denied("the controller does not know ", user.name, " to be in group ", GroupName(gid));
  Caller caller{.owner = {uid, gid, user.name, GroupName(gid)},
                .is_admin = voice == Voice::kAdministrator};
  for (const Gid group : GroupsOf(user.name, gid)) caller.groups.push_back(GroupName(group));
  if (voice == Voice::kUser) Empower(*live.accounts, caller);
  return caller;
}

}  // namespace weft
