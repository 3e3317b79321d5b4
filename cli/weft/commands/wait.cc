// weft wait: returns when jobs have ended.
#include "cli/client/job_end.h"
#include "cli/commands.h"
#include "cli/options/values.h"

namespace weft {
namespace {

absl::StatusOr<int> AwaitAll(const Words& operands, bool quiet) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobRef> jobs, ReadJobOperands(operands));
  Client client;
  // Check all the ids first, so that a wrong one is reported before any waiting.
  for (const JobRef& job : jobs) WEFT_RETURN_IF_ERROR(FindJob(client, job).status());
  int status = 0;
  for (const JobRef& job : jobs) {
    WEFT_ASSIGN_OR_RETURN(const JobListing ended, AwaitEnd(client, job));
    status = std::max(status, ExitStatusOf(ended));
    for (const JobView& view : ended.jobs) {
      if (!quiet && view.job.state != JobState::kCompleted)
        Say(absl::StrCat("job ", view.job.Label(), " ended as ", StateName(view.job.state)));
    }
  }
  return status;
}

}  // namespace

int Wait(const Words& words) {
  bool quiet = false;
  Options options = {
      {"quiet", 'Q', "", "Do not name the jobs that did not complete", SetFlag(quiet)}};
  AddHelp(options,
          {"[OPTION]... JOB...",
           "Waits until the jobs have ended. The exit status is the highest of theirs, and at "
           "least 1 unless all completed."},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  const absl::StatusOr<int> status = AwaitAll(*operands, quiet);
  return status.ok() ? *status : Fail(status.status());
}

}  // namespace weft
