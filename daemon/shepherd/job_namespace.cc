#include "daemon/shepherd/job_namespace.h"

#include "os/socket.h"

namespace weft {

absl::Status JobNamespace::Join(const spool::ShepherdSpec& spec) {
  if (spec.extern_socket().empty()) return absl::OkStatus();
  spool::JobNamespace answer;
  if (!Assign(ConnectTo(spec.extern_socket()), extern_step_).ok() ||
      !answer.ParseFromString(ReadAll(extern_step_.get()).value_or("")) || answer.spaces().empty())
    return Refused("the job's space on the node could not be made, or is gone");
  for (const spool::JobNamespace::NodeSpace& node_space : answer.spaces()) {
    NodeSpace& own = spaces_[node_space.node()] = {node_space.temporary_directory()};
    if (!node_space.root().empty())
      WEFT_RETURN_IF_ERROR(
          Assign(MountSpace::Open(node_space.mount_namespace(), node_space.root()), own.mounts));
  }
  return absl::OkStatus();
}

void JobNamespace::ApplyTo(const std::string& node, Task& task) const {
  const auto node_space = spaces_.find(node);
  if (node_space == spaces_.end()) return;
  if (node_space->second.mounts) task.mounts = &*node_space->second.mounts;
  if (node_space->second.temporary_directory.empty()) return;
  // WEFT_KEEP_TMPDIR restores TMPDIR after the login files have run.
  for (std::string& variable : *task.environment.mutable_variables()) {
    if (variable.starts_with("TMPDIR=") || variable.starts_with("WEFT_KEEP_TMPDIR="))
      variable.replace(variable.find('=') + 1, std::string::npos,
                       node_space->second.temporary_directory);
  }
}

}  // namespace weft
