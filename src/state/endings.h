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

  // These are about the part of the target that `ref` names.
  bool AnyEnded(const JobRef& ref) const;
  bool AnyFailed(const JobRef& ref) const;
  // Those of `tasks` that have succeeded, or those that have failed.
  IndexSet Among(const IndexSet& tasks, bool succeeded) const {
    return tasks.Intersect(succeeded ? succeeded_ : failed_);
  }

 private:
  bool any_ended_ = false;
  bool any_failed_ = false;
  bool is_array_ = false;  // A task's own job id has a task too, but "ID_TASK" does not name it.
  IndexSet succeeded_;
  IndexSet failed_;
};

// The endings of the latest batches. With them, the core's thread brings up to date what another
// thread has read from history.
class RecentEndings {
 public:
  // It knows nothing of the batches up to `sequence`.
  explicit RecentEndings(uint64_t sequence) : forgotten_until_(sequence) {}

  // `sequence` is that of the batch in progress.
  void Add(uint64_t sequence, Ending ending);
  // Visits those of the batches after `sequence`. False if it has forgotten some of them.
  bool VisitAfter(uint64_t sequence, absl::FunctionRef<void(const Ending&)> visit) const;

 private:
  std::deque<std::pair<uint64_t, Ending>> endings_;
  uint64_t forgotten_until_;
};

}  // namespace weft
