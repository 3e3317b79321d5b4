#include "exec/step_folder.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/socket.h"

namespace weft {

namespace {

constexpr mode_t kScriptMode = 0500;

}  // namespace

absl::Status StepFolder::WriteScript(const spool::ShepherdSpec& spec, Text script) const {
  WEFT_RETURN_IF_ERROR(WriteFile(ScriptPath(), script, kScriptMode));
  if (geteuid() == 0 && !spec.has_extern_step() &&
      chown(ScriptPath().c_str(), spec.identity().uid(), spec.identity().gid()) != 0) {
    return SystemError(ScriptPath());
  }
  return absl::OkStatus();
}

bool StepFolder::HasScript(const spool::ShepherdSpec& spec, Text script) const {
  // Without O_NONBLOCK, a lease on the file would let its user hold up the agent.
  const absl::StatusOr<Fd> file = Open(ScriptPath(), O_RDONLY | O_NONBLOCK);
  struct stat facts{};
  return file.ok() && fstat(file->get(), &facts) == 0 && facts.st_uid == spec.identity().uid() &&
         facts.st_mode == (S_IFREG | kScriptMode) && facts.st_nlink == 1 &&
         facts.st_size == std::ssize(script) &&
         ReadAll(file->get(), script.size()).value_or("?") == script;
}

absl::StatusOr<Fd> StepFolder::Create(const spool::ShepherdSpec& spec, Text script) const {
  const std::string control = path_ + "/control";
  WEFT_RETURN_IF_ERROR(MakeDirectory(path_, 0711));
  WEFT_RETURN_IF_ERROR(WriteFile(path_ + "/spec", spec.SerializeAsString(), 0600));
  WEFT_RETURN_IF_ERROR(WriteScript(spec, script));
  if (spec.has_extern_step()) {
    spool::ShepherdSpec sweep = spec;
    sweep.mutable_extern_step()->set_only_clean_up(true);
    WEFT_RETURN_IF_ERROR(WriteFile(path_ + "/sweep", sweep.SerializeAsString(), 0600));
  }
  if (mkfifo(control.c_str(), 0600) != 0) return SystemError(control);
  return Reopen();
}

absl::StatusOr<Fd> StepFolder::CreateFrom(const StepFolder& spare, const spool::ShepherdSpec& spec,
                                          Text script) const {
  // The folder gets its new name last. With its spec, it is then that of a step that has not
  // started.
  const std::string spec_path = spare.path_ + "/spec";
  if (rename((spare.path_ + "/taken").c_str(), spec_path.c_str()) != 0 && errno != ENOENT)
    return SystemError(spec_path);
  WEFT_RETURN_IF_ERROR(OverwriteFile(spec_path, spec.SerializeAsString(), 0600));
  for (const std::string& file : {spare.DataPath(), spare.PeakPath()}) unlink(file.c_str());
  if (!spare.HasScript(spec, script)) {
    unlink(spare.ScriptPath().c_str());
    WEFT_RETURN_IF_ERROR(spare.WriteScript(spec, script));
  }
  if (rename(spare.path_.c_str(), path_.c_str()) != 0) return SystemError(path_);
  WEFT_ASSIGN_OR_RETURN(Fd control, Reopen());
  // A pipe keeps its unread commands for as long as any process has it open.
  while (ReceiveCommand(control.get())) {
  }
  return control;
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
  spool::ResultLabel label;  // A shepherd of an earlier release writes none.
  // Every result has a time, so an empty file means that the power failed before it reached the
  // disk.
  if (!bytes.ok() || bytes->empty() || !result.ParseFromString(*bytes) ||
      !label.ParseFromString(*bytes) ||
      (!label.folder().empty() && label.folder() != BaseName(path_)))
    return std::nullopt;
  return result;
}

std::optional<spool::ReusedCgroups> StepFolder::ReadReusedCgroups() const {
  // In this order, a spec that is renamed meanwhile is not missed.
  absl::StatusOr<std::string> bytes = ReadFile(path_ + "/spec");
  if (!bytes.ok()) bytes = ReadFile(path_ + "/taken");
  spool::ShepherdSpec spec;
  if (!bytes.ok() || !spec.ParseFromString(*bytes) || !spec.has_reused_cgroups())
    return std::nullopt;
  return spec.reused_cgroups();
}

void StepFolder::Remove() const {
  // The pipe goes first: what is left after a crash then looks like a step that never started.
  for (const Text name : {"control", "data", "spec", "taken", "script", "result"})
    unlink(absl::StrCat(path_, "/", name).c_str());
  if (rmdir(path_.c_str()) == 0) return;
  for (const Text name :
       {"login", "sweep", "gpus", ".gpus.new", "peak", ".peak.new", ".result.new", ".data.new"})
    unlink(absl::StrCat(path_, "/", name).c_str());
  rmdir(path_.c_str());
}

absl::StatusOr<spool::ShepherdSpec> StepFolder::TakeSpec() const {
  const bool first = Exists(path_ + "/spec");
  const std::string path = path_ + (first ? "/spec" : "/sweep");
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  spool::ShepherdSpec spec;
  if (!spec.ParseFromString(bytes) || spec.nodes().empty()) return Invalid(path, " is damaged");
  if (!first) return spec;
  const int taken = spec.has_reused_cgroups() ? rename(path.c_str(), (path_ + "/taken").c_str())
                                              : unlink(path.c_str());
  if (taken != 0) return SystemError(path);
  return spec;
}

absl::Status StepFolder::WriteResult(const v1::RunResult& result) const {
  // A result is padded to one size, so that one write replaces an earlier step's whole.
  constexpr size_t kPaddedBytes = 1024;
  constexpr size_t kLeastPadding = 128;  // From here on, the padding's length takes two bytes.
  spool::ResultLabel label;
  label.set_folder(BaseName(path_));
  label.mutable_padding()->resize(kLeastPadding);
  std::string bytes = result.SerializeAsString();
  const size_t least = bytes.size() + label.ByteSizeLong();
  label.mutable_padding()->append(kPaddedBytes - std::min(least, kPaddedBytes), '\0');
  label.AppendToString(&bytes);
  const std::string path = path_ + "/result";
  struct stat earlier{};
  return stat(path.c_str(), &earlier) == 0 && earlier.st_size == kPaddedBytes &&
                 least <= kPaddedBytes
             ? OverwriteFile(path, bytes, 0600)
             : ReplaceFile(path, bytes, 0600);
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
