// What State shares with its JobTable and NodeTable. The rules in src/core never see this.
#pragma once

#include <memory>

#include "sched/queue/classifier.h"
#include "state/batch.h"
#include "state/snapshot.h"
#include "state/usage_tracker.h"

namespace weft {

struct Tables {
  Time now;
  Batch batch;
  Snapshot live;
  // These are derived from `live`, and are made anew when it is rebuilt.
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<Classifier> classifier;
  std::unique_ptr<UsageTracker> usage;
};

}  // namespace weft
