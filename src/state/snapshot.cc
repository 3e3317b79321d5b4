#include "state/snapshot.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "policy/priority.h"

namespace weft {
namespace {

bool AnyPart(const Snapshot& snapshot, const JobRef& ref,
             absl::FunctionRef<bool(const Job&, IndexSet)> test) {
  const auto consider = [&](JobId id) {
    const Job* job = snapshot.FindJob(id);
    std::optional<IndexSet> tasks = job == nullptr ? std::nullopt : PartNamed(ref, *job);
    return tasks && test(*job, *std::move(tasks));
  };
  const ArrayEntry* array = snapshot.arrays.Find(ref.id.value());
  return array != nullptr ? array->AnyOf(ref.tasks, consider) : consider(ref.id);
}

}  // namespace

void ArrayEntry::Add(JobId id, const IndexSet& tasks) {
  const Member member{id, tasks.front(), tasks.back()};
  ++size_;
  if (member.first != member.last) {
    groups_.insert(std::ranges::upper_bound(groups_, id, {}, &Member::id), member);
    return;
  }
  const size_t number = member.first / kTasksPerChunk;
  singles_.resize(std::max(singles_.size(), number + 1));
  Chunk chunk = singles_[number] ? *singles_[number] : Chunk();
  chunk.insert(std::ranges::upper_bound(chunk, member.first, {}, &Member::first), member);
  singles_[number] = std::make_shared<Chunk>(std::move(chunk));
}

void ArrayEntry::Remove(JobId id, const IndexSet& tasks) {
  --size_;
  const auto group = std::ranges::lower_bound(groups_, id, {}, &Member::id);
  if (group != groups_.end() && group->id == id) {
    groups_.erase(group);
    return;
  }
  std::shared_ptr<const Chunk>& shared = singles_[tasks.front() / kTasksPerChunk];
  Chunk chunk = *shared;
  std::erase_if(chunk, [id](const Member& each) { return each.id == id; });
  shared = chunk.empty() ? nullptr : std::make_shared<Chunk>(std::move(chunk));
}

bool ArrayEntry::AnyOf(const IndexSet& tasks, absl::FunctionRef<bool(JobId)> test) const {
  const uint32_t first = tasks.empty() ? 0 : tasks.front();
  const uint32_t last = tasks.empty() ? UINT32_MAX : tasks.back();
  for (const Member& group : groups_) {
    if (group.first <= last && group.last >= first && test(group.id)) return true;
  }
  for (size_t number = first / kTasksPerChunk;
       number < singles_.size() && number <= last / kTasksPerChunk; ++number) {
    if (!singles_[number]) continue;
    const Chunk& chunk = *singles_[number];
    for (auto single = std::ranges::lower_bound(chunk, first, {}, &Member::first);
         single != chunk.end() && single->first <= last; ++single) {
      if ((tasks.empty() || tasks.Contains(single->first)) && test(single->id)) return true;
    }
  }
  return false;
}

const Job* Snapshot::FindJob(JobId id) const {
  const JobEntry* entry = jobs.Find(id.value());
  return entry == nullptr ? nullptr : &entry->job;
}

const std::shared_ptr<const JobClass>& Snapshot::ClassOf(const JobEntry& entry) const {
  static const std::shared_ptr<const JobClass> none;
  return entry.class_id == kNoClass ? none : *classes.Find(entry.class_id);
}

std::vector<JobPart> Snapshot::Named(const JobRef& ref) const {
  std::vector<JobPart> parts;
  AnyPart(*this, ref, [&parts](const Job& job, IndexSet tasks) {
    parts.push_back({job.id, std::move(tasks)});
    return false;
  });
  std::ranges::sort(parts, {}, &JobPart::id);
  return parts;
}

bool Snapshot::AnyNamed(const JobRef& ref) const {
  if (ref.tasks.empty())
    return arrays.Find(ref.id.value()) != nullptr || FindJob(ref.id) != nullptr;
  return AnyPart(*this, ref, [](const Job&, const IndexSet&) { return true; });
}

bool Snapshot::AnyPending(const JobRef& ref) const {
  if (const ArrayEntry* array = arrays.Find(ref.id.value()); array != nullptr && ref.tasks.empty())
    return array->size() > array->started;
  return AnyPart(*this, ref,
                 [](const Job& job, const IndexSet&) { return job.state == JobState::kPending; });
}

bool Snapshot::Throttled(const Job& job) const {
  if (job.array_throttle == 0) return false;
  const ArrayEntry* array = arrays.Find(job.array_id.value());
  return array != nullptr && array->started >= job.array_throttle;
}

std::vector<const JobEntry*> Snapshot::ComponentsOf(const Job& job) const {
  std::vector<const JobEntry*> components;
  const HetPlace& het = job.spec->het;
  for (uint32_t offset = 0; offset < het.size; ++offset) {
    if (const JobEntry* entry = jobs.Find(het.IdOf(offset).value())) components.push_back(entry);
  }
  return components;
}

bool Snapshot::IsEligible(const JobEntry& entry, Time now) const {
  const Job& job = entry.job;
  return job.state == JobState::kPending && job.hold == Hold::kNone && job.begin_time <= now &&
         !Throttled(job) && job.dependencies.Overall() == Verdict::kSatisfied &&
         !ClassOf(entry)->Best().obstacle;
}

std::vector<const Job*> Snapshot::StartedJobs() const {
  std::vector<const Job*> started;
  absl::flat_hash_set<JobId> without_first;  // Those that have given their first node back.
  nodes.ForEach([&](const NodeEntry& node) {
    for (const NodeJob& running : node.jobs) {
      const Job* job = FindJob(running.job);
      if (running.slot == 0 || (!job->attempt->Holds(0) && without_first.insert(job->id).second))
        started.push_back(job);
    }
  });
  return started;
}

Claim ClaimOf(const Snapshot& snapshot, const Job& job) {
  const bool with_cpus = !job.spec->takes_nothing &&
                         (job.state != JobState::kSuspended || job.attempt->preempted_by != kNoJob);
  Claim claim = snapshot.layout->ClaimOf(*job.attempt->HeldAllocation(), with_cpus);
  claim.reservation_id = ReservationIdOf(job.request->reservation);
  if (!job.spec->takes_nothing) claim.user = job.spec->owner.uid;
  for (NodeClaim& node_claim : claim.nodes)
    node_claim.exclusive_user |= job.request->exclusive_user;
  const Partition* partition =
      snapshot.layout->PlacementRules(job.attempt->allocation->partition).get();
  if (with_cpus && partition != nullptr &&
      (job.request->exclusive_leaves || partition->exclusive_leaves))
    claim.leaf_nodes = snapshot.layout->LeafNodesOf(*partition, claim.nodes);
  return claim;
}

Time ExpectedEnd(const Job& job, Time now) {
  const Time soon = now + Duration(1);
  if (job.state == JobState::kCompleting) return soon;
  return std::clamp(job.DueTime(now), soon, now + Shape::kPlanningHorizon);
}

ResourcePlan EmptyResourcePlan(const Snapshot& snapshot, std::vector<ReservationWindows> windows) {
  ResourcePlan resources(snapshot.layout, std::move(windows));
  for (NodeIndex node = 0; node < snapshot.cluster().nodes.size(); ++node) {
    resources.SetUsable(node, snapshot.node(node).Usable());
    resources.SetNeedsBoot(node, snapshot.node(node).NeedsBoot());
    resources.SetRepairTime(node, snapshot.node(node).record.repaired_at);
  }
  return resources;
}

}  // namespace weft
