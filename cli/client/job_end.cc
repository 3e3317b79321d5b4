#include "cli/client/job_end.h"

#include "cli/client/console.h"

namespace weft {

absl::StatusOr<JobListing> FindJob(Client& client, const JobRef& job) {
  WEFT_ASSIGN_OR_RETURN(JobListing listing, client.ListJobs({.filter = {.jobs = {job.ToString()}},
                                                             .lookback = Lookback::kHistory}));
  if (listing.jobs.empty())
    return absl::NotFoundError("Invalid job id specified: there is no job " + job.ToString());
  return listing;
}

absl::StatusOr<JobListing> AwaitEnd(Client& client, const JobRef& job) {
  Flush();
  WEFT_RETURN_IF_ERROR(client.WaitJob(job));
  return FindJob(client, job);
}

int ExitStatusOf(const JobListing& ended) {
  int status = 0;
  for (const JobView& view : ended.jobs) {
    if (view.job.state != JobState::kCompleted)
      status = std::max({status, 1, view.job.attempt ? view.job.attempt->result.exit_code : 0});
  }
  return status;
}

}  // namespace weft
