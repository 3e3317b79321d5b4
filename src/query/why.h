// Says in sentences why a job waits or why it ended, from the scheduler's own data.
#pragma once

#include <vector>

#include "model/explanation.h"
#include "query/queries.h"

namespace weft {

// Of an array, one record for each state and reason. NotFound if the caller may see no such job.
absl::StatusOr<std::vector<Explanation>> ExplainJob(const QueryContext& context, const JobRef& ref,
                                                    const Estimates& estimates,
                                                    HistoryReader history);

}  // namespace weft
