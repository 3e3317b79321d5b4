#include "daemon/shepherd/job_namespace.h"

#include "os/socket.h"

namespace weft {

absl::Status JobNamespace::Ask(const spool::ShepherdSpec& spec) {
  if (spec.extern_socket().empty()) return absl::OkStatus();
  spool::JobNamespace answer;
  if (!Assign(ConnectTo(spec.extern_socket()), extern_step_).ok() ||
      !answer.ParseFromString(ReadAll(extern_step_.get()).value_or("")) || answer.rooms().empty())
    return Refused("the job's space on the node could not be made, or is gone");
  for (const spool::JobNamespace::Room& room : answer.rooms()) {
    Room& own = rooms_[room.node()] = {room.temporary_directory()};
    if (!room.root().empty())
      WEFT_RETURN_IF_ERROR(
          Assign(MountSpace::Open(room.mount_namespace(), room.root()), own.mounts));
  }
  return absl::OkStatus();
}

void JobNamespace::ApplyTo(const std::string& node, Task& task) const {
  const auto room = rooms_.find(node);
  if (room == rooms_.end()) return;
  if (room->second.mounts) task.mounts = &*room->second.mounts;
  if (room->second.temporary_directory.empty()) return;
  // The second is restored after the login files.
  for (std::string& variable : *task.environment.mutable_variables()) {
    if (variable.starts_with("TMPDIR=") || variable.starts_with("WEFT_KEEP_TMPDIR="))
      variable.replace(variable.find('=') + 1, std::string::npos, room->second.temporary_directory);
  }
}

}  // namespace weft
