#include "core/estimates.h"

#include "sched/forecast.h"

namespace weft {
namespace {

Estimates EstimateWith(const Snapshot& snapshot, Time now, const JobEntry* extra) {
  constexpr int64_t kBudget = 20'000'000;
  Ledger ledger = EmptyLedger(snapshot, FencesOf(*snapshot.layout, *snapshot.reservations));
  EnterStartedJobs(snapshot, now, ledger);

  std::vector<WaitingJob> waiting;
  const PrioritySettings& settings = snapshot.cluster().settings.priority;
  const auto add = [&](const Job& job, const JobClass* job_class, JobId id) {
    if (job_class->Best().obstacle) return;
    QueueKey key = KeyOf(settings, job);
    key.id = id;
    const LinePlace place =
        job_class->OpenChoices().front()->ranking.PlaceOf(key, settings, *snapshot.shares, now);
    // Of a throttled array, only as many tasks as may run together are certain to go in line.
    const uint32_t tasks = std::max(job.array_tasks.size(), 1U);
    waiting.push_back({place, job_class, job.begin_time,
                       job.array_throttle > 0 ? std::min(tasks, job.array_throttle) : tasks});
  };
  snapshot.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    if (job.state == JobState::kPending && job.hold == Hold::kNone && !snapshot.Throttled(job) &&
        job.dependencies.Overall() == Verdict::kSatisfied &&
        (!snapshot.plan->limited.contains(entry.job_class.get()) ||
         snapshot.plan->starts.contains(job.id))) {
      add(job, entry.job_class.get(), job.id);
    }
  });
  // Another job may have been given its id by now.
  if (extra != nullptr) add(extra->job, extra->job_class.get(), kNoJob);

  Estimates estimates{snapshot.layout, {}};
  Forecast(
      ledger, std::move(waiting), now, kBudget, [&estimates](JobId id, const Booking& booking) {
        Estimate& estimate = estimates.jobs[id] = {booking.start, booking.shape->partition->name};
        for (const Share& share : booking.claim.shares) {
          estimate.nodes.push_back(share.node);
          estimate.cpus += share.usable_cpus;
        }
      });
  return estimates;
}

}  // namespace

Estimates EstimateStarts(const Snapshot& snapshot, Time now) {
  return EstimateWith(snapshot, now, nullptr);
}

std::optional<Estimate> EstimateNewcomer(const Snapshot& snapshot, Time now,
                                         const JobEntry& newcomer) {
  const Estimates estimates = EstimateWith(snapshot, now, &newcomer);
  const auto found = estimates.jobs.find(kNoJob);
  return found == estimates.jobs.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace weft
