#include "daemon/controller/services/past_jobs.h"

#include "base/text.h"

namespace weft {
namespace {

// Roughly what it costs to store: one for each row, and for each few nodes within a row.
size_t WeightOf(const PastJob& past) {
  constexpr size_t kNodesPerRow = 16;
  size_t nodes = past.job.attempt ? past.job.attempt->allocation->nodes.size() : 0;
  for (const Step& step : past.steps) nodes += step.nodes.size();
  return 1 + past.steps.size() + (nodes / kNodesPerRow);
}

}  // namespace

absl::Status StorePastJobs(const ClientCall& call, Text action, const std::vector<PastJob>& jobs) {
  constexpr size_t kWeightPerBatch = 250;
  for (size_t first = 0, end = 0; first < jobs.size(); first = end) {
    for (size_t weight = 0; end < jobs.size() && weight < kWeightPerBatch; ++end)
      weight += WeightOf(jobs[end]);
    const AuditedChange change{
        std::string(action),
        absl::StrCat(jobs[first].job.id.value(), " to ", jobs[end - 1].job.id.value()),
        Plural(static_cast<int64_t>(end - first), "record")};
    WEFT_RETURN_IF_ERROR(call.CommitAudited(change, [&](Core& core) {
      for (size_t i = first; i < end; ++i) {
        core.AddPastSteps(jobs[i].job, jobs[i].steps);
        if (!jobs[i].is_stored) core.AddPastJob(jobs[i].job);
      }
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

}  // namespace weft
