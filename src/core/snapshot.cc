#include "core/snapshot.h"

#include <algorithm>

#include "policy/priority.h"

namespace weft {

const Job* Snapshot::FindJob(JobId id) const {
  const JobEntry* entry = jobs.Find(id.value());
  return entry == nullptr ? nullptr : &entry->job;
}

std::vector<JobPart> Snapshot::Named(const JobRef& ref) const {
  std::vector<JobPart> parts;
  const auto consider = [&](JobId id) {
    const Job* job = FindJob(id);
    if (job == nullptr) return;
    if (auto tasks = PartNamed(ref, *job)) parts.push_back({id, *std::move(tasks)});
  };
  if (const ArrayEntry* array = arrays.Find(ref.id.value())) {
    std::ranges::for_each(array->members, consider);
  } else {
    consider(ref.id);
  }
  return parts;
}

bool Snapshot::AnyNamed(const JobRef& ref) const {
  if (!ref.tasks.empty()) return !Named(ref).empty();
  return arrays.Find(ref.id.value()) != nullptr || FindJob(ref.id) != nullptr;
}

bool Snapshot::Throttled(const Job& job) const {
  if (job.array_throttle == 0) return false;
  const ArrayEntry* array = arrays.Find(job.array_id.value());
  return array != nullptr && array->started >= job.array_throttle;
}

std::vector<const Job*> Snapshot::StartedJobs() const {
  std::vector<const Job*> started;
  nodes.ForEach([&](const NodeEntry& node) {
    for (const Tenant& tenant : node.tenants) {
      if (tenant.position == 0) started.push_back(FindJob(tenant.job));
    }
  });
  return started;
}

Claim ClaimOf(const Snapshot& snapshot, const Job& job) {
  const bool with_cpus = job.state != JobState::kSuspended || job.run->preempted_by != kNoJob;
  Claim claim = snapshot.layout->ClaimOf(*job.run->allocation, with_cpus);
  claim.fence = FenceOf(*snapshot.reservations, job.request->reservation);
  return claim;
}

Time ExpectedEnd(const Job& job, Time now) {
  const Time soon = now + Duration(1);
  if (job.state == JobState::kCompleting) return soon;
  return std::clamp(job.DueTime(now), soon, now + Shape::kPlanningHorizon);
}

Ledger EmptyLedger(const Snapshot& snapshot, std::vector<Fence> fences) {
  Ledger ledger(snapshot.layout, std::move(fences));
  for (NodeIndex node = 0; node < snapshot.cluster().nodes.size(); ++node)
    ledger.SetUsable(node, snapshot.node(node).Usable());
  return ledger;
}

}  // namespace weft
