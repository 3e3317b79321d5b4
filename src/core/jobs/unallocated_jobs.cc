#include "core/jobs/unallocated_jobs.h"

#include <algorithm>

#include "model/gpu_request.h"
#include "policy/access.h"
#include "sched/placement/placement.h"

namespace weft {

absl::Status PrepareUnallocated(const Snapshot& live, const Caller& caller,
                                Submission& submission) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "run tasks with --no-allocate"));
  ResourceRequest& request = submission.request;
  if (request.required_nodes.empty())
    return Invalid("must specify a node list with -Z, --no-allocate.");
  if (!submission.spec.interactive || submission.hold || submission.begin_time != kNoTime ||
      !submission.dependency.empty() || submission.spec.reboots_nodes || request.auto_resume ||
      !request.reservation.empty())
    return Invalid(
        "Invalid request: with --no-allocate, srun starts its tasks once and at once, outside any "
        "reservation");
  if (request.exclusive || request.exclusive_user || request.exclusive_leaves ||
      request.memory.basis != MemoryBasis::kUnset || !request.gres.empty() ||
      AsksForGpus(request) || !request.licenses.empty() || !request.tres_per_task.empty())
    return Invalid(
        "Invalid request: with --no-allocate, a job gets no nodes, memory, GPUs or licences of its "
        "own");
  request.overcommit = true;
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        WithContext("Invalid node name specified",
                                    live.cluster().ResolveNodes(request.required_nodes)));
  const std::vector<Partition>& partitions = live.cluster().partitions;
  const auto suitable = std::ranges::find_if(partitions, [&nodes](const Partition& each) {
    return each.state == PartitionState::kUp && std::ranges::includes(each.nodes, nodes);
  });
  if (request.partitions.empty() && suitable != partitions.end())
    request.partitions = {suitable->name};
  return absl::OkStatus();
}

absl::StatusOr<Booking> BookUnallocated(const State& state, const JobClass& job_class) {
  const PartitionChoice& choice = job_class.Best();
  if (choice.obstacle) return Invalid(choice.obstacle->Message());
  const Layout& layout = *state.live().layout;
  std::optional<Claim> claim = Place(
      layout, *choice.shape, [&layout](NodeIndex node) { return layout.node(node).capacity; });
  if (!claim) return Invalid("Requested node configuration is not available");
  for (NodeClaim& each : claim->nodes) {
    const NodeEntry& node = state.live().node(each.node);
    if (node.record.down || !node.agent || !node.record.ShouldRespond())
      return Refused("Required node not available (down, drained or reserved): ", node.record.name,
                     " is down, or does not respond");
    each = {.node = each.node, .tasks = each.tasks, .amounts = Amounts(each.amounts.size())};
  }
  return Booking{choice.shape, state.now(), state.now(), *std::move(claim)};
}

}  // namespace weft
