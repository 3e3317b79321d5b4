// The smallest changes to a request that make it pass some test.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/requests.h"
#include "sched/queue/classifier.h"
#include "sched/queue/job_class.h"

namespace weft {

struct Alternative {
  std::string option;  // "--mem=29G", or "no --constraint".
  ResourceRequest request;
  double distance = 0;  // From 0 to 1: how much of the request it gives up.
};

// Each changes one option, as little as it can, and has passed the test. The nearest is first. A
// number is not taken below `least_part` of what it was.
std::vector<Alternative> FindAlternatives(const JobClass& job_class, double least_part,
                                          absl::FunctionRef<bool(const ResourceRequest&)> works);

// The nearest with which the job would have no obstacle, in partitions that are open to the caller.
std::optional<Alternative> NearestThatWorks(const Job& job, const JobClass& job_class,
                                            const Caller& caller, Classifier& classifier);

// The class that the job would have with another request. Null if that could not run, or if the
// caller may not use a partition that it adds.
std::shared_ptr<const JobClass> ClassWith(const ResourceRequest& request, Job job,
                                          const Caller& caller, Classifier& classifier);

}  // namespace weft
