// The columns that sacct can show.
#pragma once

#include <span>
#include <string>

#include "cli/format/table.h"
#include "cli/options/values.h"
#include "model/views.h"

namespace weft {

// A job or one of its steps: the facts in which their rows differ.
struct UsageRow {
  const JobView* view = nullptr;
  const ClusterHeader* header = nullptr;
  char unit = 0;  // For sizes: K, M, G, T or P; or 0 for the largest that loses nothing.

  std::string step;  // Empty for the job itself.
  std::string name;
  std::string state;
  std::string exit_code;
  std::string nodes;
  Tres tres;
  uint32_t tasks = 0;
  Time start;
  Time end;
  Duration elapsed{};
  StepResult usage;
  bool measured = false;
  std::optional<int64_t> current_memory_bytes;

  const Job& job() const { return view->job; }
  const JobSpec& spec() const { return *view->job.spec; }
};

// The job's row, and then those of its steps.
std::vector<UsageRow> UsageRows(const JobView& view, const ClusterHeader& header);

// With the largest of their memories.
GpuUse SumUp(const std::vector<GpuUse>& gpus);

// Whether a list of JOB and JOB.STEP words leaves this row in. It does unless it names the row's
// job only through other steps.
bool NamesStep(const std::vector<std::string>& names, const UsageRow& row);

// The limit that a running step has of its own, or kUnlimited.
Duration StepTimeLimit(const UsageRow& row);

const std::vector<Field<UsageRow>>& UsageFields();

}  // namespace weft
