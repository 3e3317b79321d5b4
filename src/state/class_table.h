// Gives an id to each class that has waiting jobs.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "state/snapshot.h"

namespace weft {

// A job's entry holds the id and not the class. So an edit can put a new class in place of an old
// one without visiting the jobs.
class ClassTable {
 public:
  explicit ClassTable(Snapshot& live) : live_(live) {}

  // These count one job more or less in a class. An id is free again once its last job has left.
  ClassId Add(std::shared_ptr<const JobClass> job_class);
  void Remove(ClassId id);
  // No job may be in `job_class` yet.
  void Replace(ClassId id, std::shared_ptr<const JobClass> job_class);
  void Clear();

  // kNoClass if the class has no waiting job.
  ClassId IdOf(const JobClass* job_class) const;
  // In ascending order.
  std::vector<ClassId> Ids() const;

 private:
  Snapshot& live_;
  absl::flat_hash_map<const JobClass*, ClassId> ids_;
  std::vector<size_t> job_counts_ = {0};  // By id.
  std::vector<ClassId> free_ids_;
};

}  // namespace weft
