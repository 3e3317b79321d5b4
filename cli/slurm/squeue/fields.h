// The columns that squeue can show.
#pragma once

#include <span>

#include "cli/format/table.h"
#include "model/views.h"

namespace weft {

struct QueueRow {
  const JobView& view;
  const ClusterHeader& header;
  bool convert_sizes;
  bool one_task;  // An array's record has been split into a row for each task.

  const Job& job() const { return view.job; }
  const JobSpec& spec() const { return *view.job.spec; }
  const ResourceRequest& request() const { return *view.job.request; }
};

std::span<const Field<QueueRow>> QueueFields();

}  // namespace weft
