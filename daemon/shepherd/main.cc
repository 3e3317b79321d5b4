// weft-shepherd: weftd starts one idle copy, which forks a shepherd for each step. The shepherds
// outlive weftd.
#include <unistd.h>

#include <cstring>
#include <span>

#include "absl/strings/match.h"
#include "daemon/shepherd/batch_shepherd.h"
#include "daemon/shepherd/extern_step.h"
#include "daemon/shepherd/hook_shepherd.h"
#include "daemon/shepherd/step_shepherd.h"
#include "exec/spawner.h"
#include "os/process.h"

namespace weft {
namespace {

void ReportNoStart(const StepFolder& folder, const absl::Status& cause) {
  const auto spec = folder.TakeSpec();
  if (!spec.ok()) return;
  v1::RunResult result;
  result.set_exit_code(1);
  result.set_end_time(UnixSeconds(Now()));
  result.set_launch_error(std::string(cause.message()));
  result.set_node(spec->nodes(0).name());
  result.set_fault("No job can be started: " + result.launch_error());
  folder.WriteResult(result).IgnoreError();
}

bool RunStep(const StepFolder& folder) {
  auto spec = folder.TakeSpec();
  if (!spec.ok()) return false;
  const v1::RunResult result = spec->has_hook()          ? RunHookStep(*spec)
                               : spec->has_extern_step() ? RunExternStep(*spec)
                               : spec->has_batch()       ? BatchShepherd(*std::move(spec)).Run()
                                                         : StepShepherd(*std::move(spec)).Run();
  // On a full disk, the job's outcome is worth waiting for.
  return WaitUntil(std::chrono::hours(1), [&] { return folder.WriteResult(result).ok(); });
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (arguments.size() != 2 || !absl::StartsWith(arguments[1], weft::kSpawnerArgument)) {
    weft::WriteAll(STDERR_FILENO, "weft-shepherd is started by weftd, not by hand\n").IgnoreError();
    return 2;
  }
  const auto folder =
      weft::ForkShepherds({arguments[1], std::strlen(arguments[1])}, weft::ReportNoStart);
  // _exit skips the destructors, which would only copy pages that are shared with the idle process.
  _exit(!folder || weft::RunStep(*folder) ? 0 : 1);
}
