#include "model/step.h"

#include <algorithm>
#include <tuple>

namespace weft {

uint32_t Step::Tasks() const {
  uint32_t tasks = 0;
  for (const StepNode& node : nodes) tasks += node.ranks.size();
  return tasks;
}

void AddResult(StepResult& total, const StepResult& part) {
  if (std::tie(part.signal, part.exit_code) > std::tie(total.signal, total.exit_code)) {
    total.signal = part.signal;
    total.exit_code = part.exit_code;
  }
  total.stopped |= part.stopped;
  total.out_of_memory |= part.out_of_memory;
  total.timed_out |= part.timed_out;
  total.lost |= part.lost;
  if (total.launch_error.empty()) total.launch_error = part.launch_error;
  total.end_time = std::max(total.end_time, part.end_time);
  total.peak_memory_bytes = std::max(total.peak_memory_bytes, part.peak_memory_bytes);
  total.user_cpu_micros += part.user_cpu_micros;
  total.system_cpu_micros += part.system_cpu_micros;
  total.at_own_limit |= part.at_own_limit;
  total.job_peak_memory_bytes = std::max(total.job_peak_memory_bytes, part.job_peak_memory_bytes);
  total.gpus.insert(total.gpus.end(), part.gpus.begin(), part.gpus.end());
}

}  // namespace weft
