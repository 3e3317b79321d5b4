#include "cli/slurm/sbatch/script_options.h"

#include <algorithm>

#include "base/text.h"
#include "cli/options/job_options.h"

namespace weft {
namespace {

Action SetChoice(std::optional<bool>& choice, bool value) {
  return [&choice, value](Text) {
    choice = value;
    return absl::OkStatus();
  };
}

}  // namespace

Options ScriptOptions(Submission& submission) {
  JobSpec& spec = submission.spec;
  Options options = {
      {"output", 'o', "PATTERN", "The file for output, with %j %x %A %a %N %u (slurm-%j.out)",
       SetText(spec.output), "OUTPUT"},
      {"error", 'e', "PATTERN", "A separate file for errors", SetText(spec.error), "ERROR"},
      {"input", 'i', "PATTERN", "The file for standard input", SetText(spec.input), "INPUT"},
      OpenModeOption(spec),
      {"batch", 0, "FEATURES",
       "Features that the node of the script must have; it comes first among the job's nodes",
       SetText(submission.request.batch_features), "BATCH"},
      {"array", 'a', "INDEXES[%N]", "An array, as in 0-15:4 or 1,3,8-9; at most N run at once",
       SetText(submission.array), "ARRAY_INX"},
      {"requeue", 0, "", "Allow the job to be requeued", SetChoice(spec.requeue, true), "REQUEUE"},
      {"no-requeue", 0, "", "Never requeue the job", SetChoice(spec.requeue, false), "NO_REQUEUE"},
      {"kill-on-invalid-dep", 0, "yes|no", "Cancel the job if its dependency can never be met",
       [&spec](Text v) { return Assign(ParseYesNo(v), spec.kill_on_invalid_dependency); }},
  };
  std::ranges::move(RetryOptions(spec), std::back_inserter(options));
  return options;
}

}  // namespace weft
