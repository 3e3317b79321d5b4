#include "daemon/shepherd/job_namespace.h"

#include "os/socket.h"

namespace weft {

absl::Status Lodging::Ask(const v1::ShepherdSpec& spec) {
  if (spec.keeper_socket().empty()) return absl::OkStatus();
  v1::Lodging answer;
  if (!Assign(ConnectTo(spec.keeper_socket()), keeper_).ok() ||
      !answer.ParseFromString(ReadAll(keeper_.get()).value_or("")) || answer.rooms().empty())
    return Refused("the job's space on the node could not be made, or is gone");
  for (const v1::Lodging::Room& room : answer.rooms()) {
    Room& own = rooms_[room.node()] = {room.temporary_directory()};
    if (!room.root().empty())
      WEFT_RETURN_IF_ERROR(
          Assign(MountSpace::Open(room.mount_namespace(), room.root()), own.mounts));
  }
  return absl::OkStatus();
}

void Lodging::Furnish(const std::string& node, Task& task) const {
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
