// How much of some nodes is in use, and which jobs wait first.
#pragma once

#include <vector>

#include "model/requests.h"
#include "model/views.h"

namespace weft {

struct Gauge {
  int64_t used = 0;
  int64_t total = 0;

  double Part() const {
    return total > 0 ? static_cast<double>(used) / static_cast<double>(total) : 0;
  }
};

struct NodeTotals {
  Gauge cpus;
  Gauge memory;  // In MiB.
  Gauge gpus;

  void Add(const NodeView& view);
};

// Totals over a partition's nodes, or over all nodes if `partition` is null.
NodeTotals TotalsOf(const ClusterView& cluster, const Partition* partition = nullptr);

int64_t CountGpus(const std::vector<ResourceCount>& gres);

// A query for all jobs that have not ended, with their expected starts.
JobQuery LiveJobsQuery();

// Waiting jobs in order of expected start, and then the jobs that have started.
std::vector<const JobView*> InQueueOrder(const JobListing& listing);

}  // namespace weft
