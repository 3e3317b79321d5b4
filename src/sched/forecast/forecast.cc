#include "sched/forecast/forecast.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "sched/forecast/backlog.h"

namespace weft {
namespace {

// A long array must not use up the budget of all the jobs behind it.
constexpr uint32_t kMostTasks = 4096;

Duration LengthOf(const PartitionChoice& choice, const RunTimes* run_times) {
  return run_times != nullptr ? run_times->Length(choice.ranking.traits)
                              : choice.shape->PlannedLength();
}

class Planner {
 public:
  Planner(ResourcePlan& resources, const RunTimes* run_times, Time now, int64_t budget)
      : resources_(resources),
        run_times_(run_times),
        now_(now),
        work_limit_(resources.work() + budget) {}

  bool IsSpent() const { return resources_.work() > work_limit_; }

  std::optional<Booking> Stored(const WaitingJob& job) {
    const auto [rank, is_new] = classes_.try_emplace(job.job_class, Progress{{}, now_});
    Progress& progress = rank->second;
    if (is_new) progress.shapes = job.job_class->OpenShapes();
    std::optional<Booking> best =
        resources_.Earliest(progress.shapes, std::max(progress.floor, job.not_before), work_limit_);
    if (!best) {
      progress.shapes.clear();
      return best;
    }
    if (job.not_before <= progress.floor) progress.floor = best->start;
    // It needs room for all of its limit to start, but is not expected to use that.
    best->end = std::min(best->end,
                         best->start + LengthOf(job.job_class->ChoiceOf(best->shape), run_times_));
    resources_.Take(best->claim, best->start, best->end);
    return best;
  }

  Time FloorOf(const JobClass& job_class) const {
    const auto found = classes_.find(&job_class);
    return found == classes_.end() ? now_ : found->second.floor;
  }

 private:
  struct Progress {
    std::vector<const Shape*> shapes;
    // The ledger only fills, so no job of a class can start before the one ahead of it.
    Time floor;
  };

  ResourcePlan& resources_;
  const RunTimes* run_times_;
  Time now_;
  int64_t work_limit_;
  absl::flat_hash_map<const JobClass*, Progress> classes_;
};

}  // namespace

void Forecast(ResourcePlan& resources, std::vector<WaitingJob> jobs, const RunTimes* run_times,
              Time now, int64_t budget, ForecastReport report) {
  std::ranges::sort(jobs, std::less(), &WaitingJob::rank);
  Planner planner(resources, run_times, now, budget);
  auto job = jobs.begin();
  for (; job != jobs.end() && !planner.IsSpent(); ++job) {
    for (uint32_t task = 0;
         task < std::min(job->tasks, kMostTasks) && (task == 0 || !planner.IsSpent()); ++task) {
      const auto booking = planner.Stored(*job);
      if (!booking) break;
      if (task == 0) report.booked(job->rank.key().id, *booking);
    }
  }
  if (job == jobs.end()) return;

  Backlog backlog(resources, now);
  for (; job != jobs.end(); ++job) {
    std::optional<Time> best;
    const PartitionChoice* chosen = nullptr;
    for (const PartitionChoice& choice : job->job_class->choices) {
      const std::optional<Time> start =
          choice.obstacle ? std::nullopt : backlog.Soonest(*choice.shape);
      if (!start || (best && *best <= *start)) continue;
      best = start;
      chosen = &choice;
    }
    if (chosen == nullptr) continue;
    const Time start = backlog.Add(*chosen->shape, LengthOf(*chosen, run_times), job->tasks);
    report.rough(job->rank.key().id, *chosen->shape,
                 std::max({start, job->not_before, planner.FloorOf(*job->job_class),
                           resources.Opening(*chosen->shape).start}));
  }
}

}  // namespace weft
