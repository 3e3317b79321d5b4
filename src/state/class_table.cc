#include "state/class_table.h"

#include <utility>

namespace weft {

ClassId ClassTable::Add(std::shared_ptr<const JobClass> job_class) {
  ClassId& id = ids_[job_class.get()];
  if (id == kNoClass) {
    if (free_ids_.empty()) {
      free_ids_.push_back(static_cast<ClassId>(job_counts_.size()));
      job_counts_.push_back(0);
    }
    id = free_ids_.back();
    free_ids_.pop_back();
    live_.classes.Set(id, std::move(job_class));
  }
  ++job_counts_[id];
  return id;
}

void ClassTable::Remove(ClassId id) {
  if (--job_counts_[id] > 0) return;
  ids_.erase(live_.classes.Find(id)->get());
  live_.classes.Erase(id);
  free_ids_.push_back(id);
}

void ClassTable::Replace(ClassId id, std::shared_ptr<const JobClass> job_class) {
  ids_.erase(live_.classes.Find(id)->get());
  ids_.emplace(job_class.get(), id);
  live_.classes.Set(id, std::move(job_class));
}

void ClassTable::Clear() {
  ids_.clear();
  job_counts_.assign(1, 0);
  free_ids_.clear();
  live_.classes = {};
}

ClassId ClassTable::IdOf(const JobClass* job_class) const {
  const auto found = ids_.find(job_class);
  return found == ids_.end() ? kNoClass : found->second;
}

std::vector<ClassId> ClassTable::Ids() const {
  std::vector<ClassId> ids;
  for (ClassId id = 0; id < job_counts_.size(); ++id) {
    if (job_counts_[id] > 0) ids.push_back(id);
  }
  return ids;
}

}  // namespace weft
