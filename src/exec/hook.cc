#include "exec/hook.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "base/time.h"
#include "os/file.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

}  // namespace

HookOutcome RunHook(const spool::HookSpec& hook, const std::vector<std::string>& environment,
                    bool own_errors, absl::FunctionRef<bool()> interrupted) {
  const Clock::time_point deadline = Clock::now() + Duration(hook.timeout());
  HookOutcome outcome;
  for (const std::string& pattern : hook.programs()) {
    const std::vector<std::string> programs = MatchPaths(pattern);
    for (auto program = programs.rbegin(); outcome.status.ok() && program != programs.rend();
         ++program) {
      ProgramCall call{{*program}, environment, own_errors};
      call.command.insert(call.command.end(), hook.arguments().begin(), hook.arguments().end());
      outcome.status = RunProgram(
          call, [&] { return Clock::now() >= deadline || interrupted(); }, outcome.output);
    }
  }
  if (absl::IsDeadlineExceeded(outcome.status))
    outcome.status =
        Refused(outcome.status.message(),
                Clock::now() >= deadline ? absl::StrCat(" timed out after ", hook.timeout(), " s")
                                         : " was stopped");
  return outcome;
}

std::string ApplyTaskPrologOutput(Text output, std::vector<std::string>& environment) {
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
