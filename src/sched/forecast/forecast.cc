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
  Planner(ResourcePlan& plan, const RunTimes* run_times, Time now, int64_t budget)
      : plan_(plan), run_times_(run_times), now_(now), work_limit_(plan.work() + budget) {}

  bool IsSpent() const { return plan_.work() > work_limit_; }

  std::optional<Booking> Book(const WaitingJob& job) {
    const auto [entry, is_new] = classes_.try_emplace(job.job_class, Progress{{}, now_});
    Progress& progress = entry->second;
    if (is_new) {
      progress.shapes = job.job_class->OpenShapes();
      std::ranges::stable_partition(progress.shapes,
                                    &Shape::magnetic);  // As the scheduler tries them.
    }
    std::optional<Booking> best =
        plan_.Earliest(progress.shapes, std::max(progress.floor, job.not_before), work_limit_);
    if (!best) {
      progress.shapes.clear();
      return best;
    }
    if (job.not_before <= progress.floor) progress.floor = best->start;
    // The job must fit for its whole time limit to start, but is booked only for its expected
    // length.
    best->end = std::min(best->end,
                         best->start + LengthOf(job.job_class->ChoiceOf(best->shape), run_times_));
    plan_.Take(best->claim, best->start, best->end);
    return best;
  }

  Time FloorOf(const JobClass& job_class) const {
    const auto found = classes_.find(&job_class);
    return found == classes_.end() ? now_ : found->second.floor;
  }

 private:
  struct Progress {
    std::vector<const Shape*> shapes;
    // The forecast only adds to the plan, so no job of a class can start before the one ahead of
    // it.
    Time floor;
  };

  ResourcePlan& plan_;
  const RunTimes* run_times_;
  Time now_;
  int64_t work_limit_;
  absl::flat_hash_map<const JobClass*, Progress> classes_;
};

}  // namespace

void Forecast(ResourcePlan& plan, std::vector<WaitingJob> jobs, const RunTimes* run_times, Time now,
              int64_t budget, ForecastReport report) {
  std::ranges::sort(jobs, std::less(), &WaitingJob::rank);
  Planner planner(plan, run_times, now, budget);
  auto job = jobs.begin();
  for (; job != jobs.end() && !planner.IsSpent(); ++job) {
    for (uint32_t task = 0;
         task < std::min(job->tasks, kMostTasks) && (task == 0 || !planner.IsSpent()); ++task) {
      const auto booking = planner.Book(*job);
      if (!booking) break;
      if (task == 0) report.booked(job->rank.key().id, *booking);
    }
  }
  if (job == jobs.end()) return;

  Backlog backlog(plan, now);
  for (; job != jobs.end(); ++job) {
    std::optional<Time> best;
    const PartitionChoice* chosen = nullptr;
    for (const PartitionChoice& choice : job->job_class->choices) {
      const std::optional<Time> start =
          choice.obstacle || choice.IsMagnetic() ? std::nullopt : backlog.Soonest(*choice.shape);
      if (!start || (best && *best <= *start)) continue;
      best = start;
      chosen = &choice;
    }
    if (chosen == nullptr) continue;
    const Time start = backlog.Add(*chosen->shape, LengthOf(*chosen, run_times), job->tasks);
    report.rough(job->rank.key().id, *chosen->shape,
                 std::max({start, job->not_before, planner.FloorOf(*job->job_class),
                           plan.Opening(*chosen->shape).start}));
  }
}

}  // namespace weft
