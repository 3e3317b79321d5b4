// The cgroups of one step. On each node it has a cgroup of its own inside the job's.
#pragma once

#include <vector>

#include "exec/cgroup.h"

namespace weft {

// A job's group is made by the first of its steps to need it, and removed by the last. The
// kernel does not remove a group that has a child, so a step's own group, which it has in every
// hierarchy, keeps the job's group in place even before the step's first task has started.
class StepCgroups {
 public:
  explicit StepCgroups(const spool::ShepherdSpec& spec);

  absl::Status Create();
  Cgroup& OfNode(size_t node) { return own_[node]; }

  // Returns false if there is no freezer.
  bool Freeze(bool frozen);
  void Kill();
  // Whether the kernel counts the groups' memory, but keeps no peak, as v2 before Linux 5.19.
  bool LacksPeakMemory() const;
  // Measure then reports the highest of these samples.
  void SampleMemory();
  // Adds the cgroups' usage to `result`. Without cgroups, it adds that of the children reaped so
  // far.
  void Measure(v1::RunResult& result) const;
  bool SawForkRefused() const;
  void Remove();

 private:
  absl::Status CreateOn(int node);

  const spool::ShepherdSpec& spec_;
  std::vector<Cgroup> job_;
  std::vector<Cgroup> own_;
  int64_t sampled_peak_ = 0;
  int64_t sampled_job_peak_ = 0;
};

}  // namespace weft
