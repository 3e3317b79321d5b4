// Derives a job's priority, reason and expected start when somebody asks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "query/estimates.h"
#include "state/snapshot.h"

namespace weft {

// Serves one query. `estimates` may be null, or from an earlier snapshot.
class Explainer {
 public:
  Explainer(const Snapshot& snapshot, const Estimates* estimates, Time now,
            bool with_factors = false)
      : snapshot_(snapshot), estimates_(estimates), now_(now), with_factors_(with_factors) {}

  // `job_class` is null unless the job is pending.
  JobView View(Job job, const JobClass* job_class);

 private:
  std::string WaitReason(const Job& job, const JobClass& job_class);
  // What keeps every job of the class waiting besides the jobs ahead of it, or "".
  const std::string& ClassReason(const JobClass& job_class);
  bool LacksNodes(const Shape& shape);
  std::string UnavailableNodes(const JobClass& job_class);
  std::string ReservationReason(const JobClass& job_class);
  void AddPriorities(const Job& job, const JobClass& job_class, JobView& view) const;

  const Snapshot& snapshot_;
  const Estimates* estimates_;
  Time now_;
  bool with_factors_;
  std::optional<ResourcePlan> reservations_;  // Without jobs. Made when it is first needed.
  absl::flat_hash_map<const JobClass*, std::string> class_reasons_;
  absl::flat_hash_map<const Shape*, bool> lacking_;
};

std::vector<LicenseView> LicenseUse(const Snapshot& snapshot);

}  // namespace weft
