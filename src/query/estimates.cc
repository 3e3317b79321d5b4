#include "query/estimates.h"

#include <algorithm>

#include "sched/forecast/forecast.h"
#include "sched/queue/classifier.h"

namespace weft {
namespace {

Estimates EstimateWith(const Snapshot& snapshot, Time now, Lengths lengths, const Newcomer* extra) {
  constexpr int64_t kBudget = 10'000'000;
  const RunTimes* run_times = PredictorOf(snapshot, lengths);
  ResourcePlan resources = PlanOfStartedJobs(snapshot, now, run_times);
  // Under predictive ordering, ranks change fastest while jobs are new. The order two hours from
  // now is a better guide to when they will start.
  const Time ranked_at = run_times != nullptr ? now + std::chrono::hours(2) : now;
  std::vector<WaitingJob> waiting = WaitingJobs(snapshot, ranked_at, extra);
  Estimates estimates{snapshot.layout, {}};
  estimates.jobs.reserve(waiting.size());
  const auto booked = [&estimates](JobId id, const Booking& booking) {
    Estimate& estimate =
        estimates.jobs.emplace_back(Estimate{id, 0, booking.start, booking.shape->partition});
    for (const NodeClaim& node_claim : booking.claim.nodes) {
      estimate.nodes.push_back(node_claim.node);
      estimate.cpus += node_claim.usable_cpus;
    }
  };
  const auto rough = [&estimates](JobId id, const Shape& shape, Time start) {
    estimates.jobs.push_back({id, 0, start, shape.partition});
  };
  Forecast(resources, std::move(waiting), run_times, now, kBudget, {booked, rough});
  std::ranges::sort(estimates.jobs, {}, &Estimate::job);
  return estimates;
}

}  // namespace

const Estimate* Estimates::Find(JobId job) const {
  const auto found = std::ranges::lower_bound(jobs, job, {}, &Estimate::job);
  return found != jobs.end() && found->job == job ? &*found : nullptr;
}

Estimates EstimateStarts(const Snapshot& snapshot, Time now, Lengths lengths) {
  return EstimateWith(snapshot, now, lengths, nullptr);
}

std::optional<Estimate> EstimateNewcomer(const Snapshot& snapshot, Time now, const Job& newcomer) {
  Classifier classifier(snapshot.layout, snapshot.accounts, snapshot.reservations);
  const Newcomer entry{newcomer, classifier.ClassOf(newcomer)};
  const Estimates estimates = EstimateWith(snapshot, now, Lengths::kAsConfigured, &entry);
  const Estimate* found = estimates.Find(kNoJob);
  if (found == nullptr) return std::nullopt;
  Estimate estimate = *found;
  if (estimate.nodes.empty()) estimate.cpus = entry.job_class->Best().fit->footprint.cpus;
  return estimate;
}

std::vector<WaitingJob> WaitingJobs(const Snapshot& snapshot, Time now, const Newcomer* extra) {
  std::vector<WaitingJob> waiting;
  const PriorityContext priorities = snapshot.PriorityContextAt(now);
  const auto add = [&](const Job& job, const JobClass* job_class, JobId id) {
    if (job_class->Best().obstacle) return;
    QueueKey key = KeyOf(priorities.settings, job);
    key.id = id;
    // For a throttled array, count only as many tasks as may run at once.
    const uint32_t tasks = std::max(job.array_tasks.size(), 1U);
    waiting.push_back({job_class->OpenChoices().front()->ranking.RankOf(key, priorities), job_class,
                       job.begin_time,
                       job.array_throttle > 0 ? std::min(tasks, job.array_throttle) : tasks});
  };
  snapshot.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    if (job.state == JobState::kPending && job.hold == Hold::kNone && !snapshot.Throttled(job) &&
        job.dependencies.Overall() == Verdict::kSatisfied &&
        (!snapshot.plan->limited.contains(snapshot.ClassOf(entry).get()) ||
         snapshot.plan->starts.contains(job.id))) {
      add(job, snapshot.ClassOf(entry).get(), job.id);
    }
  });
  if (extra == nullptr) return waiting;
  Job newcomer = extra->job;
  newcomer.accrue_time = now;
  // The new job's own id is not used, since a real submission may have taken it by now.
  add(newcomer, extra->job_class.get(), kNoJob);
  return waiting;
}

const RunTimes* PredictorOf(const Snapshot& snapshot, Lengths lengths) {
  return lengths == Lengths::kAsConfigured && snapshot.cluster().settings.priority.predictive
             ? &snapshot.run_times
             : nullptr;
}

ResourcePlan PlanOfStartedJobs(const Snapshot& snapshot, Time now, const RunTimes* run_times) {
  ResourcePlan resources =
      EmptyResourcePlan(snapshot, WindowsOf(*snapshot.layout, *snapshot.reservations));
  for (const Job* job : snapshot.StartedJobs()) {
    Time end = ExpectedEnd(*job, now);
    if (const Duration elapsed = job->Elapsed(now); run_times != nullptr)
      end = std::clamp(now + run_times->Length(TraitsOf(*job), elapsed) - elapsed,
                       now + Duration(1), end);
    resources.Take(ClaimOf(snapshot, *job), kNoTime, end);
  }
  return resources;
}

}  // namespace weft
