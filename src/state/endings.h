// How jobs have ended, in as much detail as dependencies need.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/job.h"

namespace weft {

// The end of one record: a job, or one or more tasks of an array.
struct Ending {
  JobId id;
  JobId array_id;
  IndexSet tasks;
  bool succeeded = false;
};
Ending EndingOf(const Job& job);

// The sum of the endings of one job, or of one array's records.
class Outcomes {
 public:
  // Adding an ending twice changes nothing.
  void Add(JobId target, const std::vector<Ending>& endings);

  // These two look only at the tasks of the target that `ref` names.
  bool AnyEnded(const JobRef& ref) const;
  bool AnyFailed(const JobRef& ref) const;
  // The members of `tasks` that have succeeded, or else those that have failed.
  IndexSet Among(const IndexSet& tasks, bool succeeded) const {
    return tasks.Intersect(succeeded ? succeeded_ : failed_);
  }

 private:
  bool any_ended_ = false;
  bool any_failed_ = false;
  bool is_array_ =
      false;  // False if the target is one task's own job id, which "ID_TASK" cannot name.
  IndexSet succeeded_;
  IndexSet failed_;
};

// The endings of the latest batches. Another thread reads a dependency's targets from history, and
// the core's thread then adds from here what has ended since.
class RecentEndings {
 public:
  // Starts empty, after the batch `sequence`.
  explicit RecentEndings(uint64_t sequence) : forgotten_until_(sequence) {}

  // `sequence` is that of the batch in progress.
  void Add(uint64_t sequence, Ending ending);
  // Visits the endings of the batches after `sequence`. Returns false if some of those are no
  // longer kept.
  bool VisitAfter(uint64_t sequence, absl::FunctionRef<void(const Ending&)> visit) const;

 private:
  std::deque<std::pair<uint64_t, Ending>> endings_;
  uint64_t forgotten_until_;
};

}  // namespace weft
