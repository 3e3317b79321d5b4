#include "state/job_index.h"

#include <algorithm>

namespace weft {
namespace {

template <typename Groups>
void RemoveFromGroup(Groups& groups, typename Groups::key_type key, JobId id) {
  const auto group = groups.find(key);
  group->second.erase(id);
  if (group->second.empty()) groups.erase(group);
}

template <typename Groups>
std::vector<JobId> MembersOfGroup(const Groups& groups, typename Groups::key_type key) {
  const auto group = groups.find(key);
  if (group == groups.end()) return {};
  return {group->second.begin(), group->second.end()};
}

}  // namespace

void JobIndex::Add(const JobEntry& entry) {
  if (entry.class_id != kNoClass) {
    waiting_[entry.class_id].insert(entry.job.id);
  } else {
    started_[entry.charge->effective.get()].insert(entry.job.id);
  }
}

void JobIndex::Remove(const JobEntry& entry) {
  if (entry.class_id != kNoClass) {
    RemoveFromGroup(waiting_, entry.class_id, entry.job.id);
  } else {
    RemoveFromGroup(started_, entry.charge->effective.get(), entry.job.id);
  }
}

std::vector<JobId> JobIndex::WaitingIn(ClassId id) const { return MembersOfGroup(waiting_, id); }

std::vector<JobId> JobIndex::StartedUnder(const EffectiveLimits* limits) const {
  return MembersOfGroup(started_, limits);
}

std::vector<JobId> JobIndex::WaitingWhere(absl::FunctionRef<bool(ClassId)> test) const {
  std::vector<JobId> found;
  for (const auto& [class_id, ids] : waiting_) {
    if (test(class_id)) found.insert(found.end(), ids.begin(), ids.end());
  }
  std::ranges::sort(found);
  return found;
}

std::vector<JobId> JobIndex::Started() const {
  std::vector<JobId> found;
  for (const auto& [limits, ids] : started_) found.insert(found.end(), ids.begin(), ids.end());
  std::ranges::sort(found);
  return found;
}

std::vector<JobId> JobIndex::FirstOfEachGroup() const {
  std::vector<JobId> found;
  found.reserve(waiting_.size() + started_.size());
  for (const auto& [class_id, ids] : waiting_) found.push_back(*ids.begin());
  for (const auto& [limits, ids] : started_) found.push_back(*ids.begin());
  std::ranges::sort(found);
  return found;
}

}  // namespace weft
