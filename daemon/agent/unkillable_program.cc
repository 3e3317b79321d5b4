#include "daemon/agent/unkillable_program.h"

#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "absl/strings/match.h"
#include "daemon/agent/shepherd_spec.h"
#include "os/process.h"

namespace weft {
namespace {

constexpr std::chrono::minutes kLongestUnkillableRun(5);

std::vector<std::string> UnkillableVariables(const Host& host, StepId step_id,
                                             const std::string& node, const std::string& label) {
  std::vector<std::string> variables = HookVariables(host);
  variables.insert(variables.end(),
                   {absl::StrCat("SLURM_JOB_ID=", step_id.job.value()),
                    absl::StrCat("SLURM_JOBID=", step_id.job.value()),
                    "SLURMD_NODENAME=" + (host.setup.node ? host.setup.node->name : node)});
  if (!label.empty())
    variables.insert(variables.end(), {"SLURM_STEP_ID=" + label, "SLURM_STEPID=" + label});
  return variables;
}

}  // namespace

void UnkillableProgram::NoteResult(StepId step_id, const StepResult& result) {
  const auto label = labels_.extract(step_id);
  if (step_id.job != kNoJob && absl::StartsWith(result.fault, kKillTaskFailed))
    due_.push_back({step_id, result.node, label ? label.mapped() : ""});
}

void UnkillableProgram::Advance(const Host& host) {
  std::erase_if(runs_, [](const auto& entry) {
    const auto& [pid, run] = entry;
    if (waitpid(pid, nullptr, WNOHANG) != 0) return true;  // It has ended.
    if (Clock::now() < run.deadline) return false;
    spdlog::warn("UnkillableStepProgram for job {}, process {}, is killed after {} minutes",
                 run.job.value(), pid, kLongestUnkillableRun.count());
    kill(-pid, SIGKILL);
    return true;
  });
  if (host.setup.heartbeat == Duration()) return;
  const std::string& program = host.setup.rules.unkillable_program;
  for (const auto& [step_id, node, label] : std::exchange(due_, {})) {
    if (program.empty()) continue;
    const absl::StatusOr<pid_t> pid =
        SpawnDetached({program}, UnkillableVariables(host, step_id, node, label),
                      {{STDERR_FILENO, STDOUT_FILENO}, {STDERR_FILENO, STDERR_FILENO}});
    if (pid.ok()) {
      spdlog::info("UnkillableStepProgram runs for job {}", step_id.job.value());
      runs_[*pid] = {step_id.job, Clock::now() + kLongestUnkillableRun};
    } else {
      spdlog::error("cannot run UnkillableStepProgram for job {}: {}", step_id.job.value(),
                    std::string(pid.status().message()));
    }
  }
}

}  // namespace weft
