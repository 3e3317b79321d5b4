// The cgroups of one script or step: on each node, its own inside the job's.
#pragma once

#include <vector>

#include "exec/cgroup.h"

namespace weft {

// A job's group is made by the first of its shepherds to need it, and removed by the last. The
// kernel does not remove a group that has a child, so a step's own group, which it has in every
// hierarchy, keeps the job's group in place even before the step's first task has started.
class StepCgroups {
 public:
  explicit StepCgroups(const spool::ShepherdSpec& spec);

  absl::Status Create();
  Cgroup& OfNode(size_t node) { return own_[node]; }

  // False if there is no freezer.
  bool Freeze(bool frozen);
  void Kill();
  // Adds what the groups have used. Where there are none, that is what the children reaped so far
  // did.
  void Measure(v1::RunResult& result) const;
  bool SawForkRefused() const;
  void Remove();

 private:
  absl::Status CreateOn(int node);

  const spool::ShepherdSpec& spec_;
  std::vector<Cgroup> job_;
  std::vector<Cgroup> own_;
};

}  // namespace weft
