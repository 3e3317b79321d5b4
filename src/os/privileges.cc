#include "os/privileges.h"

#include <grp.h>
#include <unistd.h>

#include "os/file.h"

namespace weft {

absl::Status AssumeUser(Uid uid, Gid gid, const std::vector<gid_t>& groups) {
  const uid_t user = uid.value();
  const gid_t group = gid.value();
  if (setgroups(groups.size(), groups.data()) != 0 || setresgid(group, group, group) != 0 ||
      setresuid(user, user, user) != 0)
    return SystemError(absl::StrCat("cannot become user ", user));
  // An id of -1 means "no change" to the calls above.
  return geteuid() == user && getegid() == group ? absl::OkStatus()
                                                 : Denied("cannot become user ", user);
}

}  // namespace weft
