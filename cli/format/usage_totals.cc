#include "cli/format/usage_totals.h"

#include <algorithm>

namespace weft {

void NodeTotals::Add(const NodeView& view) {
  cpus = {cpus.used + view.used_cpus, cpus.total + view.node.EffectiveCpus()};
  memory = {memory.used + view.used_memory.value(), memory.total + view.node.memory.value()};
  for (const Gres& gres : view.node.gres) gpus.total += gres.name == kGpu ? gres.count : 0;
  for (const GresAllocation& gres : view.used_gres) gpus.used += gres.name == kGpu ? gres.count : 0;
}

NodeTotals TotalsOf(const ClusterView& cluster, const Partition* partition) {
  NodeTotals totals;
  for (NodeIndex node = 0; node < cluster.nodes.size(); ++node) {
    if (partition == nullptr || std::ranges::binary_search(partition->nodes, node))
      totals.Add(cluster.nodes[node]);
  }
  return totals;
}

int64_t CountGpus(const std::vector<ResourceCount>& gres) {
  int64_t count = 0;
  for (const ResourceCount& each : gres) count += each.name == kGpu ? each.count : 0;
  return count;
}

JobQuery LiveJobsQuery() {
  return {.filter = {.states = {JobState::kPending, JobState::kRunning, JobState::kSuspended,
                                JobState::kCompleting}},
          .estimates = true,
          .skip_hidden = true};
}

std::vector<const JobView*> InQueueOrder(const JobListing& listing) {
  std::vector<const JobView*> order;
  order.reserve(listing.jobs.size());
  for (const JobView& view : listing.jobs) order.push_back(&view);
  std::ranges::sort(order, {}, [](const JobView* view) {
    return std::tuple(view->job.state,
                      view->expected_start == kNoTime ? kNever : view->expected_start,
                      view->job.id);
  });
  return order;
}

}  // namespace weft
