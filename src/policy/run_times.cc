#include "policy/run_times.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

constexpr size_t kRunsKept = 16;
// A past job's weight is multiplied by kFading for each newer job, by kOtherLimit if it had another
// time limit, and by kOtherCpus if it had another number of CPUs.
constexpr double kFading = 0.8;
constexpr double kOtherLimit = 0.2;
constexpr double kOtherCpus = 0.35;
// The prior is an imaginary job of weight kPrior that ran for kPriorPart of the time limit.
constexpr double kPrior = 0.1;
constexpr double kPriorPart = 0.4;

// A time limit in seconds, capped so that a job without a limit is predicted to run about a month.
double Seconds(Duration limit) {
  return static_cast<double>(std::min<Duration>(limit, std::chrono::days(90)).count());
}

}  // namespace

RunTraits TraitsOf(const Job& job) {
  return {job.spec->owner.uid, job.requested.cpus, job.time_limit};
}

RunTimes::RunTimes(const std::vector<RecentRuns>& stored) {
  for (const RecentRuns& each : stored) users_.Set(each.user.value(), each);
}

std::vector<RecentRuns> RunTimes::Stored() const {
  std::vector<RecentRuns> stored;
  users_.ForEach([&stored](const RecentRuns& each) { stored.push_back(each); });
  return stored;
}

RunTimes RunTimes::Snapshot() {
  RunTimes copy;
  copy.users_ = users_.Snapshot();
  return copy;
}

void RunTimes::Learn(const Job& job) {
  // Skip jobs that were cut short by something other than themselves or their owners.
  if (!job.attempt || job.state == JobState::kNodeFail || job.state == JobState::kPreempted ||
      job.state == JobState::kRequeued)
    return;
  const auto [user, cpus, limit] = TraitsOf(job);
  const RecentRuns* known = users_.Find(user.value());
  RecentRuns recent = known != nullptr ? *known : RecentRuns{user};
  const auto position = std::ranges::find_if(recent.runs, [&job](const PastRun& run) {
    return std::tie(run.end, run.job) <= std::tie(job.end_time, job.id);
  });
  if (position != recent.runs.end() && position->job == job.id) return;
  recent.runs.insert(position, {job.end_time, job.id, limit, cpus, job.Elapsed(job.end_time)});
  if (recent.runs.size() > kRunsKept) recent.runs.pop_back();
  users_.Set(user.value(), std::move(recent));
}

template <typename Visitor>
void RunTimes::Weigh(const RunTraits& job, Visitor visit) const {
  const RecentRuns* recent = users_.Find(job.user.value());
  if (recent == nullptr) return;
  double weight = 1;
  for (const PastRun& run : recent->runs) {
    visit(static_cast<double>(std::min(run.length, job.limit).count()),
          weight * (run.limit == job.limit ? 1 : kOtherLimit) *
              (run.cpus == job.cpus ? 1 : kOtherCpus));
    weight *= kFading;
  }
}

Duration RunTimes::Length(const RunTraits& job, Duration elapsed) const {
  const auto ran = static_cast<double>(elapsed.count());
  double total = kPrior;
  double sum = kPrior * (ran + (kPriorPart * (Seconds(job.limit) - ran)));
  Weigh(job, [&](double length, double weight) {
    if (length < ran) return;
    total += weight;
    sum += weight * length;
  });
  return std::min(std::max(Duration(static_cast<int64_t>(sum / total)), elapsed + Duration(1)),
                  job.limit);
}

double RunTimes::Brevity(const RunTraits& job) const {
  // As in bounded slowdown, shorter jobs count as this many seconds long.
  constexpr double kShortest = 10;
  double total = kPrior;
  double sum = kPrior / std::max(kPriorPart * Seconds(job.limit), kShortest);
  Weigh(job, [&](double length, double weight) {
    total += weight;
    sum += weight / std::max(length, kShortest);
  });
  return sum / total;
}

}  // namespace weft
