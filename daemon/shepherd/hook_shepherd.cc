#include "daemon/shepherd/hook_shepherd.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "exec/hook.h"
#include "exec/login_record.h"
#include "exec/step_folder.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {

v1::RunResult RunHookStep(const spool::ShepherdSpec& spec) {
  Time stop_at = kNever;
  const auto interrupted = [&] {
    while (const auto command = ReceiveCommand(kControlFd)) {
      if (command->kind() == spool::ShepherdCommand::STOP)
        stop_at = std::min(stop_at, Now() + Duration(command->has_kill_wait() ? command->kill_wait()
                                                                              : spec.kill_wait()));
    }
    return Now() >= stop_at;
  };
  const auto& variables = spec.environment().variables();
  const HookOutcome outcome =
      RunHook(spec.hook(), {variables.begin(), variables.end()}, /*own_errors=*/false, interrupted);

  v1::RunResult result;
  result.set_node(spec.nodes(0).name());
  result.set_end_time(UnixSeconds(Now()));
  if (outcome.status.ok() && !spec.login_record().empty())
    unlink(PrologBarPath(spec.login_record(), result.node()).c_str());
  if (outcome.status.ok()) return result;
  result.set_launch_error(std::string(WithLastLine(outcome.status, outcome.output).message()));
  result.set_stopped(Now() >= stop_at);
  return result;
}

}  // namespace weft
