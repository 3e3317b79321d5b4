// weft-shepherd FOLDER: started by weftd for each run, and outlives it.
#include <unistd.h>

#include <span>

#include "daemon/shepherd/batch_shepherd.h"
#include "daemon/shepherd/hook_shepherd.h"
#include "daemon/shepherd/keeper.h"
#include "daemon/shepherd/step_shepherd.h"
#include "exec/run_folder.h"
#include "os/process.h"

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (arguments.size() != 2 || arguments[1][0] != '/') {
    weft::WriteAll(STDERR_FILENO, "weft-shepherd is started by weftd, not by hand\n").IgnoreError();
    return 2;
  }
  const weft::RunFolder folder(arguments[1]);
  auto spec = folder.TakeSpec();
  if (!spec.ok()) return 1;
  const weft::v1::RunResult result = spec->has_hook()     ? weft::ShepherdHook(*spec)
                                     : spec->has_keeper() ? weft::Keep(*spec)
                                     : spec->has_batch()
                                         ? weft::BatchShepherd(*std::move(spec)).Run()
                                         : weft::StepShepherd(*std::move(spec)).Run();
  // On a full disk, the job's outcome is worth waiting for.
  return weft::WaitUntil(std::chrono::hours(1), [&] { return folder.WriteResult(result).ok(); })
             ? 0
             : 1;
}
