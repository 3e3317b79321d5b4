// Finds the jobs that an edit of accounts, reservations or nodes affects, without a walk over all.
#pragma once

#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "state/snapshot.h"

namespace weft {

// Groups the waiting jobs by class, and the started jobs by their effective limits. Every list that
// it returns is in order of job id, so no address or hash order reaches a decision.
class JobIndex {
 public:
  void Add(const JobEntry& entry);
  void Remove(const JobEntry& entry);

  std::vector<JobId> WaitingIn(ClassId id) const;
  // The lowest id in a class that has jobs.
  JobId FirstIn(ClassId id) const { return *waiting_.at(id).begin(); }
  std::vector<JobId> StartedUnder(const EffectiveLimits* limits) const;
  // The waiting jobs of each class that passes the test.
  std::vector<JobId> WaitingWhere(absl::FunctionRef<bool(ClassId)> test) const;
  std::vector<JobId> Started() const;
  // The lowest id of each group. All the jobs of a group have the same user, account and QOS.
  std::vector<JobId> FirstOfEachGroup() const;

 private:
  // The jobs' entries keep the keys alive. No group is empty.
  absl::flat_hash_map<ClassId, absl::btree_set<JobId>> waiting_;
  absl::flat_hash_map<const EffectiveLimits*, absl::btree_set<JobId>> started_;
};

}  // namespace weft
