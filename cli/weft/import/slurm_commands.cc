#include "cli/weft/import/slurm_commands.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {
namespace {

absl::StatusOr<Fd> MakeMemoryFile() {
  Fd file(memfd_create("slurm-output", MFD_CLOEXEC));
  if (!file) return SystemError("cannot make a file in memory");
  return file;
}

absl::StatusOr<std::string> ReadFromStart(const Fd& file, size_t limit) {
  if (lseek(file.get(), 0, SEEK_SET) != 0) return SystemError("cannot read a command's output");
  return ReadAll(file.get(), limit);
}

absl::Status AwaitSlurmCommand(pid_t pid, const std::string& program, const Fd& output,
                               size_t limit) {
  constexpr std::chrono::minutes kPatience(30);
  int status = 0;
  bool ended = false;
  const bool in_time = WaitUntil(kPatience, [&] {
    ended = waitpid(pid, &status, WNOHANG) == pid;
    return ended || std::cmp_greater(lseek(output.get(), 0, SEEK_CUR), limit);
  });
  if (!ended) {
    kill(-pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return in_time ? absl::ResourceExhaustedError(
                         absl::StrCat(program, " printed more than ", limit, " bytes"))
                   : Refused(program, " did not finish in ", kPatience.count(), " minutes");
  }
  if (WIFSIGNALED(status)) return Refused(program, " was killed by signal ", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? absl::OkStatus()
                                  : Refused(program, " exited with ", WEXITSTATUS(status));
}

}  // namespace

absl::StatusOr<SlurmCommands> SlurmCommands::Find(const std::string& config,
                                                  const std::string& folder) {
  if (access(config.c_str(), R_OK) != 0) return SystemError(config);
  SlurmCommands commands;
  commands.folder_ = AbsolutePath(folder);
  for (const Text name : {"scontrol", "squeue", "strigger", "sacct", "sacctmgr"}) {
    const std::string path = absl::StrCat(commands.folder_, "/", name);
    if (access(path.c_str(), X_OK) != 0) return SystemError(path);
    if (std::error_code error; std::filesystem::canonical(path, error).filename() == "weft")
      return Invalid(path, " is Weft's own; --slurm-bin needs the folder with Slurm's commands");
  }
  commands.environment_ = {"SLURM_CONF=" + AbsolutePath(config), "SLURM_TIME_FORMAT=%s",
                           "SLURM_BITSTR_LEN=0", "TZ=UTC", "LC_ALL=C"};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "SLURM_JWT"}) {
    if (const std::optional<std::string> value = GetVariable(name))
      commands.environment_.push_back(absl::StrCat(name, "=", *value));
  }
  return commands;
}

absl::StatusOr<std::string> SlurmCommands::Run(Words command, size_t limit) const {
  command.front() = absl::StrCat(folder_, "/", command.front());
  WEFT_ASSIGN_OR_RETURN(const Fd output, MakeMemoryFile());
  WEFT_ASSIGN_OR_RETURN(const Fd errors, MakeMemoryFile());
  WEFT_ASSIGN_OR_RETURN(const pid_t pid, SpawnDetached(command, environment_,
                                                       {{output.get(), STDOUT_FILENO},
                                                        {errors.get(), STDERR_FILENO}}));
  const absl::Status ended = AwaitSlurmCommand(pid, command.front(), output, limit);
  if (ended.ok()) return WithContext(command.front(), ReadFromStart(output, limit));
  // Slurm's commands write some of their errors to standard output.
  std::string said = ReadFromStart(errors, limit).value_or("");
  if (said.empty()) said = ReadFromStart(output, limit).value_or("");
  return WithLastLine(ended, said);
}

std::vector<Text> SplitSlurmRecords(Text output, Text first_key) {
  const std::string start = absl::StrCat("\n", first_key, "=");
  std::vector<Text> records;
  while (!output.empty()) {
    const size_t end = std::min(output.find(start), output.size() - 1) + 1;
    if (absl::StartsWith(output, Text(start).substr(1)))
      records.push_back(absl::StripTrailingAsciiWhitespace(output.substr(0, end)));
    output.remove_prefix(end);
  }
  return records;
}

Text SlurmTextAfter(Text record, Text key) {
  const std::string word = absl::StrCat(" ", key, "=");
  if (absl::StartsWith(record, Text(word).substr(1))) return record.substr(word.size() - 1);
  const size_t found = record.find(word);
  return found == Text::npos ? Text() : record.substr(found + word.size());
}

Text SlurmValue(Text record, Text key) {
  const Text rest = SlurmTextAfter(record, key);
  const Text value = rest.substr(0, rest.find_first_of(" \n"));
  return value == "(null)" || value == "n/a" ? Text() : value;
}

}  // namespace weft
