#include "sched/forecast.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace weft {
namespace {

// A long array must not use up the budget of all the jobs behind it.
constexpr uint32_t kMostTasks = 4096;

struct ClassProgress {
  std::vector<const Shape*> shapes;
  // The ledger only fills, so no job of a class can start before the one ahead of it.
  Time floor;
};

std::optional<Booking> Book(Ledger& ledger, ClassProgress& progress, Time not_before,
                            int64_t work_limit) {
  std::optional<Booking> best =
      ledger.Earliest(progress.shapes, std::max(progress.floor, not_before), work_limit);
  if (!best) {
    progress.shapes.clear();
    return best;
  }
  if (not_before <= progress.floor) progress.floor = best->start;
  ledger.Take(best->claim, best->start, best->end);
  return best;
}

}  // namespace

void Forecast(Ledger& ledger, std::vector<WaitingJob> jobs, Time now, int64_t budget,
              absl::FunctionRef<void(JobId, const Booking&)> report) {
  absl::flat_hash_map<const JobClass*, ClassProgress> classes;
  for (const WaitingJob& job : jobs) {
    if (!classes.contains(job.job_class))
      classes[job.job_class] = {job.job_class->OpenShapes(), now};
  }
  std::ranges::sort(jobs, std::less(), &WaitingJob::place);

  const int64_t work_limit = ledger.work() + budget;
  for (const WaitingJob& job : jobs) {
    for (uint32_t task = 0; task < std::min(job.tasks, kMostTasks); ++task) {
      if (ledger.work() > work_limit) return;
      const auto booking = Book(ledger, classes.at(job.job_class), job.not_before, work_limit);
      if (!booking) break;
      if (task == 0) report(job.place.key().id, *booking);
    }
  }
}

}  // namespace weft
