// How long the controller keeps its records, and which of them it archives first.
#pragma once

#include <string>

#include "base/time.h"

namespace weft {

struct RetentionRule {
  Duration purge_after = kUnlimited;
  bool archives = false;
};

struct RetentionSettings {
  // These four count from the job's end. None of the first three outlives the job's record.
  RetentionRule environments;
  RetentionRule scripts;
  RetentionRule steps;
  RetentionRule jobs;
  RetentionRule node_events;
  RetentionRule audit;
  RetentionRule usage;      // What purged jobs and node events have left for sreport.
  std::string archive_dir;  // Empty: a folder in the controller's own.
};

}  // namespace weft
