// What a replay comes to.
#pragma once

#include <string>
#include <vector>

#include "sim/replay.h"

namespace weft {

struct Figures {
  std::string name;  // Of the jobs that they are about.
  int64_t jobs = 0;
  double mean_wait = 0;
  // Of each job: its wait and run together, over its run or ten seconds, and at least 1.
  double mean_slowdown = 0;
  Duration max_wait{};
  Duration p99_wait{};
  // Of the whole cluster, from the first submission to the last end.
  double utilisation = 0;
  double gpu_utilisation = 0;
};

// In seconds, between the start that a job was promised as it came and the one that it got.
struct ForecastError {
  double mean = 0;
  double median = 0;
};

struct Metrics {
  int64_t cpus = 0;
  int64_t gpus = 0;
  Figures all;
  std::vector<Figures> by_width;  // In powers of four.
  std::vector<Figures> by_user;   // The one with the most jobs is first.
  std::vector<Figures> by_partition;
  int64_t forecasts = 0;
  ForecastError forecast_error;
  ForecastError limit_error;
};

// Needs a job that ran.
Metrics MetricsOf(const Cluster& cluster, const Replay& replay);

}  // namespace weft
