// Learns how long each user's jobs really run.
#pragma once

#include <vector>

#include "base/cow_table.h"
#include "model/job.h"
#include "model/usage.h"

namespace weft {

// A job, as far as its run time is predicted from it.
struct RunTraits {
  Uid user;
  uint32_t cpus = 0;
  Duration limit{};

  bool operator==(const RunTraits&) const = default;
};

RunTraits TraitsOf(const Job& job);

// A prediction is a weighted mean over the user's latest runs. One counts for more if it is recent,
// and if it had the same limit or the same number of CPUs.
class RunTimes {
 public:
  RunTimes() = default;
  explicit RunTimes(const std::vector<RecentRuns>& stored);
  std::vector<RecentRuns> Stored() const;
  RunTimes Snapshot();

  // From a job that has ended. Neither the order of the calls nor a repeat makes a difference.
  void Learn(const Job& job);

  // Of a job that has run for `elapsed` already. Never above its limit.
  Duration Length(const RunTraits& job, Duration elapsed = {}) const;
  // The expected rate at which waiting slows the job down: the mean of one over its length.
  double Brevity(const RunTraits& job) const;

 private:
  template <typename Visitor>
  void Weigh(const RunTraits& job, Visitor visit) const;

  CowTable<RecentRuns> users_;
};

}  // namespace weft
