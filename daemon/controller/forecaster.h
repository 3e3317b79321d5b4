// Shares one forecast among the queries that want start times.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "query/estimates.h"

namespace weft {

// A forecast is made when it is asked for, on the asker's thread. It is reused while nothing has
// changed, and for ten times as long as it took, so forecasts never use more than a tenth of a
// core.
class Forecaster {
 public:
  std::shared_ptr<const Estimates> For(const std::shared_ptr<const Snapshot>& snapshot, Time now);

 private:
  std::mutex mutex_;
  std::shared_ptr<const Estimates> estimates_;
  std::weak_ptr<const Snapshot> source_;
  Time made_at_;
  std::chrono::steady_clock::time_point rest_until_;
};

}  // namespace weft
