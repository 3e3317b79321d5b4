#include "state/resumers.h"

#include <algorithm>

namespace weft {
namespace {

using Resumer = Scheduler::Resumer;

bool IsHealthy(const Snapshot& live, NodeIndex node) { return live.node(node).record.InService(); }

// A job may wait without end for a silent node's tasks to be confirmed dead.
bool HasStoppedForTooLong(const Snapshot& live, const Job& job, Time now) {
  const Time stopped_at = job.attempt->result.end_time;
  return stopped_at != kNoTime && now > stopped_at + live.cluster().settings.resume.wait;
}

// Of the open choices in the partition, the first that allows all the nodes, or else the first.
const PartitionChoice* ChoiceFor(const JobClass& job_class, Text partition, const Claim& claim) {
  const auto has_all = [&claim](const NodePool& pool) {
    return std::ranges::all_of(
        claim.nodes, [&pool](const NodeClaim& each) { return pool.members.Has(each.node); });
  };
  const PartitionChoice* first = nullptr;
  for (const PartitionChoice& each : job_class.choices) {
    if (each.obstacle || each.shape->partition->name != partition) continue;
    if (std::ranges::any_of(each.shape->eligible->pools, has_all)) return &each;
    if (first == nullptr) first = &each;
  }
  return first;
}

void DescribeRunning(const Attempt& attempt, const Claim& claim, Resumer& resumer) {
  resumer.stage = Resumer::Stage::kRunning;
  for (Slot slot = 0; slot < claim.nodes.size(); ++slot) {
    if (attempt.Holds(slot)) resumer.held.push_back(claim.nodes[slot].node);
  }
  for (const Departure& departure : attempt.departures) {
    if (departure.AwaitsReplacement())
      resumer.lost.push_back({departure.slot, claim.nodes[departure.slot]});
  }
}

}  // namespace

bool MayBeResumer(const Job& job) {
  if (!job.attempt) return job.WaitsToResume();
  return job.attempt->IsEnding()
             ? job.spec->HasScript() && (job.request->auto_resume || job.attempt->is_interrupted)
             : job.attempt->AwaitsReplacement();
}

std::optional<Resumer> ResumerOf(const Snapshot& live, Classifier& classifier,
                                 const JobEntry& entry, Time now) {
  const Job& job = entry.job;
  const Attempt* attempt = job.attempt.get();
  const bool is_stopping = attempt != nullptr && attempt->IsEnding();
  if (attempt == nullptr ? !live.IsEligible(entry, now)
      : is_stopping      ? !job.MayResumeScript() || HasStoppedForTooLong(live, job, now)
                         : job.state != JobState::kRunning)
    return std::nullopt;
  const Allocation& allocation =
      attempt == nullptr ? *job.recovery->last_allocation : *attempt->allocation;
  Resumer resumer{.key = KeyOf(live.cluster().settings.priority, job),
                  .job_class = attempt == nullptr ? live.ClassOf(entry) : classifier.ClassOf(job),
                  .length = attempt == nullptr
                                ? job.recovery->time_left
                                : std::max(job.time_limit - job.Elapsed(now), Duration(1))};
  Claim claim = live.layout->ClaimOf(allocation, /*with_cpus=*/true);
  // The claim lacks the nodes that have left the configuration.
  if (claim.nodes.size() != allocation.nodes.size()) return std::nullopt;
  const PartitionChoice* choice = ChoiceFor(*resumer.job_class, allocation.partition, claim);
  if (choice == nullptr) return std::nullopt;
  resumer.choice = choice;
  if (attempt != nullptr && !is_stopping) {
    DescribeRunning(*attempt, claim, resumer);
    return resumer;
  }

  const Shape& shape = *choice->shape;
  resumer.stage = is_stopping ? Resumer::Stage::kStopping : Resumer::Stage::kPending;
  resumer.kept.reservation_id = shape.reservation_id;
  resumer.kept.user = job.spec->owner.uid;
  if (!is_stopping) resumer.kept.licenses.assign(shape.licenses.begin(), shape.licenses.end());
  for (Slot slot = 0; slot < claim.nodes.size(); ++slot) {
    NodeClaim& node_claim = claim.nodes[slot];
    node_claim.exclusive_user |= job.request->exclusive_user;
    if (is_stopping && (attempt->Holds(slot) || attempt->HasDeparted(slot))) continue;
    IsHealthy(live, node_claim.node) ? resumer.kept.nodes.push_back(std::move(node_claim))
                                     : resumer.lost.push_back({slot, std::move(node_claim)});
  }
  return resumer;
}

}  // namespace weft
