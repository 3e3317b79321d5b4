// Turns a launch order into what a shepherd needs on this host.
#pragma once

#include <optional>
#include <string>

#include "exec/cgroup.h"
#include "exec/machine.h"
#include "model/orders.h"
#include "weft/v1/spool.pb.h"

namespace weft {

struct Host {
  std::string config_path;
  std::string client_dir;  // Holds sbatch and the rest. Empty if they are on every user's PATH.
  std::string bash_env;    // A file that puts client_dir back on PATH after a login shell reset it.
  v1::CgroupRoots cgroups;
  std::optional<Machine> machine;  // Missing where the nodes are only stood in for.
};

// The contents of Host::bash_env.
std::string BashEnvText(const std::string& client_dir);

v1::ShepherdSpec MakeShepherdSpec(const Host& host, const Order& order,
                                  const std::string& script_path);

// Names a run's folder in the spool.
std::string RunName(RunId run);
std::optional<RunId> ParseRunName(Text name);

// The cgroups that the run has on this host, each with the job's group that holds it.
std::vector<std::pair<Cgroup, Cgroup>> FindCgroups(const v1::CgroupRoots& roots, RunId run);

}  // namespace weft
