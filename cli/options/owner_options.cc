// Root's --uid and --gid.
#include <unistd.h>

#include "cli/options/job_options.h"
#include "cli/options/values.h"
#include "os/privileges.h"
#include "os/users.h"

namespace weft {

void AddOwnerOptions(Options& options, JobOptions& job) {
  OptionNamed(options, "uid") = {"uid", 0, "USER", "Act as this user (root only)", [&job](Text v) {
                                   return Assign(ParseUser(std::string(v)), job.uid);
                                 }};
  OptionNamed(options, "gid") = {
      "gid", 0, "GROUP", "Act with this group (root only)",
      [&job](Text v) { return Assign(ParseGroup(std::string(v)), job.gid); }};
}
absl::Status AssumeOwner(const JobOptions& job) {
  if (!job.uid && !job.gid) return absl::OkStatus();
  if (geteuid() != 0) return Invalid(job.uid ? "--uid" : "--gid", " only permitted by root user");
  const Uid uid = job.uid.value_or(Uid(0));
  const UserEntry user = FindUser(uid);
  const std::optional<Gid> gid = job.gid ? job.gid : user.gid;
  if (!gid) return Invalid("--uid: ", uid.value(), " is not a user here, so it needs --gid");
  std::vector<gid_t> groups;
  for (const Gid group : GroupsOf(user.name, *gid)) groups.push_back(group.value());
  return AssumeUser(uid, *gid, groups);
}

}  // namespace weft
