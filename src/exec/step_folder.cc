#include "exec/step_folder.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/socket.h"

namespace weft {

absl::StatusOr<Fd> StepFolder::Create(const spool::ShepherdSpec& spec, Text script) const {
  const std::string control = path_ + "/control";
  WEFT_RETURN_IF_ERROR(MakeDirectory(path_, 0711));
  WEFT_RETURN_IF_ERROR(WriteFile(path_ + "/spec", spec.SerializeAsString(), 0600));
  WEFT_RETURN_IF_ERROR(WriteFile(ScriptPath(), script, 0500));
  if (spec.has_extern_step()) {
    spool::ShepherdSpec sweep = spec;
    sweep.mutable_extern_step()->set_only_clean_up(true);
    WEFT_RETURN_IF_ERROR(WriteFile(path_ + "/sweep", sweep.SerializeAsString(), 0600));
  }
  if (geteuid() == 0 && !spec.has_extern_step() &&
      chown(ScriptPath().c_str(), spec.identity().uid(), spec.identity().gid()) != 0) {
    return SystemError(ScriptPath());
  }
  if (mkfifo(control.c_str(), 0600) != 0) return SystemError(control);
  return Reopen();
}

absl::StatusOr<Fd> StepFolder::Reopen() const {
  return Open(path_ + "/control", O_RDWR | O_NONBLOCK);
}

absl::StatusOr<Fd> StepFolder::Listen() const { return ListenOn(DataPath(), 0600); }

absl::StatusOr<Uid> StepFolder::Owner() const {
  struct stat facts{};
  if (stat(ScriptPath().c_str(), &facts) != 0) return SystemError(ScriptPath());
  return Uid(facts.st_uid);
}

absl::StatusOr<Fd> StepFolder::OpenControl() const {
  return Open(path_ + "/control", O_WRONLY | O_NONBLOCK);
}

bool StepFolder::WasStarted() const {
  return Exists(path_ + "/control") && !Exists(path_ + "/spec");
}

std::optional<v1::RunResult> StepFolder::ReadResult() const {
  const auto bytes = ReadFile(path_ + "/result");
  v1::RunResult result;
  // Every result has a time, so an empty file means that the power failed before it reached the
  // disk.
  return bytes.ok() && !bytes->empty() && result.ParseFromString(*bytes) ? std::optional(result)
                                                                         : std::nullopt;
}

void StepFolder::Remove() const {
  // The pipe goes first: what is left after a crash then looks like a step that never started.
  for (const Text name : {"control", "data", "spec", "script", "result"})
    unlink(absl::StrCat(path_, "/", name).c_str());
  if (rmdir(path_.c_str()) == 0) return;
  for (const Text name : {"sweep", "gpus", ".gpus.new", "peak", ".peak.new", ".result.new"})
    unlink(absl::StrCat(path_, "/", name).c_str());
  rmdir(path_.c_str());
}

absl::StatusOr<spool::ShepherdSpec> StepFolder::TakeSpec() const {
  const bool first = Exists(path_ + "/spec");
  const std::string path = path_ + (first ? "/spec" : "/sweep");
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  spool::ShepherdSpec spec;
  if (!spec.ParseFromString(bytes) || spec.nodes().empty()) return Invalid(path, " is damaged");
  if (first && unlink(path.c_str()) != 0) return SystemError(path);
  return spec;
}

absl::Status StepFolder::WriteResult(const v1::RunResult& result) const {
  return ReplaceFile(path_ + "/result", result.SerializeAsString(), 0600);
}

void ClaimControl(int control) {
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  fcntl(control, F_SETLK, &whole);
}

pid_t ShepherdOf(int control) {
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fcntl(control, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK ? std::max(whole.l_pid, 0)
                                                                         : 0;
}

bool HasUnreadCommands(int control) {
  int bytes = 0;
  return ioctl(control, FIONREAD, &bytes) == 0 && bytes > 0;
}

absl::Status SendCommand(int control, const spool::ShepherdCommand& command) {
  const std::string bytes = command.SerializeAsString();
  if (bytes.size() > UINT8_MAX) return Invalid("a command of ", bytes.size(), " bytes is too long");
  return WriteAll(control, static_cast<char>(bytes.size()) + bytes);
}

std::optional<spool::ShepherdCommand> ReceiveCommand(int control) {
  uint8_t size = 0;
  std::array<char, UINT8_MAX> bytes{};
  spool::ShepherdCommand command;
  if (read(control, &size, 1) != 1 || read(control, bytes.data(), size) != size ||
      !command.ParseFromArray(bytes.data(), size)) {
    return std::nullopt;
  }
  return command;
}

}  // namespace weft
