// The last steps between a shepherd's fork and a user's program.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "exec/mount_space.h"
#include "node/memory_binding.h"
#include "weft/agent/spool.pb.h"

namespace weft {

inline constexpr int kPmiFd = 100;

// weft-container finds the task's v1::Container in this variable, in base 64.
inline constexpr const char* kContainerVariable = "WEFT_CONTAINER";

struct Task {
  // The options of sbatch or srun, whole, so that a new one needs no member here.
  const v1::JobSpec* options = nullptr;
  spool::Identity identity;
  std::vector<std::string> command;  // Looked for on the task's own PATH.
  v1::Environment environment;
  std::string work_dir;
  // A stream without a path stays as the caller has set it.
  std::string input;
  std::string output;
  std::string error;
  bool append_output = false;
  std::vector<uint32_t> cpus;
  std::string log_preamble;  // Written to its standard error first.
  spool::HookSpec prolog;
  int pmi_socket = -1;  // It becomes kPmiFd.
  int32_t nice = 0;
  const MountSpace* mounts = nullptr;
  IndexSet numa_nodes;  // Empty: any.
  bool only_prefers_numa_nodes = false;
  // srun's --task-prolog and --task-epilog, which run after the site's prolog and before its
  // epilog.
  spool::HookSpec own_prolog;
  spool::HookSpec own_epilog;
  std::string container_runtime;  // For the container in `options`.
};

// Chooses the task's NUMA nodes, by --mem-bind. Its CPUs must be set already.
absl::Status BindMemory(const spool::ShepherdSpec& spec, uint32_t local_id, Task& task);

// Drops privileges irreversibly, and verifies that it has. A process that is not root can only stay
// the user that it is.
absl::Status BecomeUser(const spool::Identity& identity);
// Undoes the shepherd's own signal mask.
void UnblockSignals();

// Becomes the user before it opens any path, and then executes the command. Returns only if that
// fails; with NotFound if there is no such program, and with PermissionDenied if it may not run.
absl::Status ExecuteTask(const Task& task);

// Runs the TaskEpilog as the task's user, with its variables and its view of the file systems. The
// caller is a new child, all of whose descriptors but the standard streams are closed.
absl::Status RunTaskEpilog(const Task& task, pid_t task_pid, const spool::HookSpec& epilog);

// Appends a line to a file, from a child that has become the user.
void AppendAsUser(const spool::Identity& identity, const std::string& path, Text line);

}  // namespace weft
