#include "core/attempts/step_ports.h"

#include <algorithm>
#include <set>
#include <vector>

namespace weft {
namespace {

// Those of every step of each job that shares a node with the step.
IndexSet PortsInUse(const Snapshot& live, const Job& job, const Step& step) {
  std::set<JobId> neighbours;
  for (const StepNode& part : step.nodes) {
    const auto index = live.layout->FindNode(job.attempt->allocation->nodes[part.slot].node);
    for (const NodeJob& each :
         index ? std::span(live.node(*index).jobs) : std::span<const NodeJob>())
      neighbours.insert(each.job);
  }
  std::vector<IndexSet> used;
  for (const JobId id : neighbours) {
    for (const auto& other : (id == job.id ? job : *live.FindJob(id)).attempt->steps) {
      if (!other->ports.empty()) used.push_back(other->ports);
    }
  }
  return IndexSet::Union(used);
}

}  // namespace

absl::StatusOr<IndexSet> PickPorts(const Snapshot& live, const Job& job, const Step& step,
                                   uint32_t count) {
  if (count == 0) return IndexSet();
  if (count == kPortsByTasks)
    count = 1 + std::ranges::max(step.nodes, {}, [](const StepNode& part) {
                  return part.ranks.size();
                }).ranks.size();
  const IndexSet& all = live.cluster().settings.step_ports;
  if (count > all.size())
    return Refused("Requires more ports than can be reserved: the step needs ", count,
                   ", and MpiParams=ports= in slurm.conf gives ", all.size());
  std::vector<uint32_t> free;
  all.Minus(PortsInUse(live, job, step)).ForEach([&free](uint32_t port) { free.push_back(port); });
  if (count > free.size())
    return Refused("Requested ports are in use: the step needs ", count, ", and ", free.size(),
                   " are free on its nodes");
  // Successive steps begin at different places, since a port cannot be bound again at once.
  const uint64_t turn = uint64_t{job.id.value()} + job.attempt->last_step_id;
  const auto first = free.begin() + static_cast<ptrdiff_t>(turn % (free.size() / count) * count);
  return IndexSet::From({first, first + count});
}

}  // namespace weft
