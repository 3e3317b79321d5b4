// Looking a job up, and waiting for its end.
#pragma once

#include "cli/client/client.h"

namespace weft {

// Its records, however old. NotFound if there are none.
absl::StatusOr<JobListing> FindJob(Client& client, const JobRef& job);
// The same, once none is live.
absl::StatusOr<JobListing> AwaitEnd(Client& client, const JobRef& job);
// The highest of their statuses, and at least 1 if any ended otherwise than COMPLETED.
int ExitStatusOf(const JobListing& ended);

}  // namespace weft
