#include "exec/hook.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "base/time.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

// False at the end of the file.
bool Collect(int pipe, std::string& output) {
  constexpr size_t kMostKept = size_t{1} << 20U;
  constexpr int kMostReads = 256;  // One that never stops writing must still time out.
  std::array<char, 4096> buffer{};
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count <= 0) return count < 0;
    if (output.size() < kMostKept) output.append(buffer.data(), static_cast<size_t>(count));
  }
  return true;
}

absl::Status RunOne(const std::string& program, const std::vector<std::string>& environment,
                    bool own_errors, absl::FunctionRef<bool()> overdue, std::string& output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  Fd ours(ends[0]);
  Fd theirs(ends[1]);
  if (fcntl(ours.get(), F_SETFL, O_NONBLOCK) != 0) return SystemError("cannot make a pipe");
  WEFT_ASSIGN_OR_RETURN(
      const pid_t pid, SpawnDetached({program}, environment,
                                     {{theirs.get(), STDOUT_FILENO},
                                      {own_errors ? STDERR_FILENO : theirs.get(), STDERR_FILENO}}));
  theirs.Close();
  int status = 0;
  // A daemon that it leaves behind may hold the pipe for ever.
  for (int pause = 1; waitpid(pid, &status, WNOHANG) != pid; pause = std::min(pause * 2, 100)) {
    if (overdue()) {
      kill(-pid, SIGKILL);
      WaitUntil(Duration(1), [pid] { return waitpid(pid, nullptr, WNOHANG) == pid; });
      return absl::DeadlineExceededError(program);
    }
    pollfd source{ours.get(), POLLIN, 0};
    if (poll(&source, 1, pause) > 0 && !Collect(ours.get(), output)) {
      ours.Close();
      pause = 1;
    }
  }
  if (ours) Collect(ours.get(), output);
  if (WIFSIGNALED(status)) return Refused(program, " was killed by signal ", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? absl::OkStatus()
                                  : Refused(program, " exited with ", WEXITSTATUS(status));
}

}  // namespace

HookOutcome RunHook(const v1::HookSpec& hook, const std::vector<std::string>& environment,
                    bool own_errors, absl::FunctionRef<bool()> interrupted) {
  const Clock::time_point deadline = Clock::now() + Duration(hook.timeout());
  HookOutcome outcome;
  for (const std::string& pattern : hook.programs()) {
    const std::vector<std::string> programs = MatchPaths(pattern);
    for (auto program = programs.rbegin(); outcome.status.ok() && program != programs.rend();
         ++program)
      outcome.status = RunOne(
          *program, environment, own_errors,
          [&] { return Clock::now() >= deadline || interrupted(); }, outcome.output);
  }
  if (absl::IsDeadlineExceeded(outcome.status))
    outcome.status =
        Refused(outcome.status.message(),
                Clock::now() >= deadline ? absl::StrCat(" timed out after ", hook.timeout(), " s")
                                         : " was stopped");
  return outcome;
}

std::string ObeyTaskProlog(Text output, std::vector<std::string>& environment) {
  std::string printed;
  for (Text line : SplitLines(output)) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (absl::ConsumePrefix(&line, "print ")) {
      absl::StrAppend(&printed, line, "\n");
      continue;
    }
    const bool sets = absl::ConsumePrefix(&line, "export ") && absl::StrContains(line, '=');
    if (!sets && !absl::ConsumePrefix(&line, "unset ")) continue;
    const std::string start =
        absl::StrCat(absl::StripAsciiWhitespace(line.substr(0, line.find('='))), "=");
    std::erase_if(environment,
                  [&start](const std::string& word) { return word.starts_with(start); });
    if (sets) environment.push_back(absl::StrCat(start, line.substr(line.find('=') + 1)));
  }
  return printed;
}

}  // namespace weft
