// Looking a job up, and waiting for its end.
#pragma once

#include "cli/client/client.h"

namespace weft {

// The records of a job or array, however old. Fails with NotFound if there are none.
absl::StatusOr<JobListing> FindJob(Client& client, const JobRef& job);
// Like FindJob, but first waits until all of the records have ended.
absl::StatusOr<JobListing> AwaitEnd(Client& client, const JobRef& job);
// The highest exit code of the jobs, and at least 1 if any did not end as COMPLETED.
int ExitStatusOf(const JobListing& ended);

}  // namespace weft
