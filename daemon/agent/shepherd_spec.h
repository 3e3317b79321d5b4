// Turns a launch order into what a shepherd needs on this host.
#pragma once

#include <optional>
#include <string>

#include "daemon/agent/host.h"
#include "exec/cgroup.h"
#include "exec/machine.h"
#include "exec/step_folder.h"
#include "model/orders.h"
#include "weft/v1/spool.pb.h"

namespace weft {

// The contents of Host::bash_env.
std::string BashEnvText(const std::string& client_dir);

// The order for a script or step must have its owner's entry.
v1::ShepherdSpec MakeShepherdSpec(const Host& host, const Order& order);

// Names a run's folder in the spool.
std::string RunName(RunId run);
std::optional<RunId> ParseRunName(Text name);
RunFolder FolderOf(const Host& host, RunId run);

// The cgroups that the run has on this host, or on one of its nodes, each with the job's group that
// holds it.
std::vector<std::pair<Cgroup, Cgroup>> FindCgroups(const v1::CgroupRoots& roots, RunId run,
                                                   Text node = "");

}  // namespace weft
