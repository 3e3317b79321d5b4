// Whatever is read of a trace can be replayed.
#include "sim/workload.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  const absl::StatusOr<Workload> workload = ReadWorkload(input, absl::UTCTimeZone());
  if (!workload.ok()) return;
  Require(std::ranges::is_sorted(workload->jobs, {}, &TraceJob::submit));
  for (const TraceJob& job : workload->jobs) {
    const Duration limit = job.request->time_limit;
    Require(job.request->tasks > 0 && job.runtime > Duration() &&
            (limit == Duration() || job.runtime <= limit));
  }
}

}  // namespace weft
