// Learns how long each user's jobs really run.
#pragma once

#include <vector>

#include "base/cow_table.h"
#include "model/job.h"
#include "model/usage.h"

namespace weft {

// The properties of a job from which its run time is predicted.
struct RunTraits {
  Uid user;
  uint32_t cpus = 0;
  Duration limit{};

  bool operator==(const RunTraits&) const = default;
};

RunTraits TraitsOf(const Job& job);

// A prediction is a weighted mean of the run times of the user's latest jobs. A job weighs more if
// it is recent, and if it had the same time limit or the same number of CPUs.
class RunTimes {
 public:
  RunTimes() = default;
  explicit RunTimes(const std::vector<RecentRuns>& stored);
  std::vector<RecentRuns> Stored() const;
  RunTimes Snapshot();

  // Records a job that has ended. Calls may come in any order, and may be repeated.
  void Learn(const Job& job);

  // The predicted total run time of a job that has already run for `elapsed`. It never exceeds the
  // time limit.
  Duration Length(const RunTraits& job, Duration elapsed = {}) const;
  // The expected value of 1 / run time, which is how much each second of waiting adds to the job's
  // slowdown.
  double Brevity(const RunTraits& job) const;

 private:
  template <typename Visitor>
  void Weigh(const RunTraits& job, Visitor visit) const;

  CowTable<RecentRuns> users_;
};

}  // namespace weft
