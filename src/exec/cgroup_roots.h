// An agent's own cgroups, beneath those that it was started in.
#pragma once

#include <string>

#include "weft/agent/spool.pb.h"

namespace weft {

// Makes a group called `name` in each hierarchy that can be written to. A controller is taken from
// cgroup v2 if that has it, and otherwise from v1. They are beneath `parent`, in each hierarchy
// that has such a group, and otherwise beneath this process's own.
spool::CgroupRoots MakeCgroupRoots(const std::string& name, const std::string& parent = "");
// How many processes and threads all jobs together may have: three quarters of what the kernel
// allows.
uint32_t ProcessBudget();
bool CgroupRootsExist(const spool::CgroupRoots& roots);
// Kills whatever is left in them, and undoes MakeCgroupRoots.
void RemoveCgroupRoots(const spool::CgroupRoots& roots);

}  // namespace weft
