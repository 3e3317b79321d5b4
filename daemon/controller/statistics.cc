#include "daemon/controller/statistics.h"

#include <algorithm>

#include "os/file.h"
#include "weft/v1/controller.methods.h"

namespace weft {
namespace {

void AddTiming(Statistics::Elapsed elapsed, v1::Timing& timing) {
  const auto micros =
      static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count());
  timing.set_count(timing.count() + 1);
  timing.set_total(timing.total() + micros);
  timing.set_last(micros);
  timing.set_longest(std::max(timing.longest(), micros));
}

void AddPass(const Plan& plan, Statistics::Elapsed elapsed, v1::PassStatistics& passes) {
  AddTiming(elapsed, *passes.mutable_timing());
  passes.set_last_time(UnixSeconds(Now()));
  passes.set_last_depth(plan.counts.visited);
  passes.set_total_depth(passes.total_depth() + plan.counts.visited);
  passes.set_last_planned_starts(plan.starts.size());
  passes.set_out_of_budget(passes.out_of_budget() + (plan.counts.out_of_budget ? 1 : 0));
}

uint32_t NumberOfMethod(Text path) {
  std::vector<Text> paths(methods::kUnaryPaths.begin(), methods::kUnaryPaths.end());
  paths.insert(paths.end(), methods::kStreamingPaths.begin(), methods::kStreamingPaths.end());
  return static_cast<uint32_t>(std::ranges::find(paths, path) - paths.begin()) + 1;
}

}  // namespace

Statistics::OpenCall::OpenCall(Statistics& statistics, const char* path, const Owner& caller,
                               bool waits)
    : statistics_(statistics), path_(path), caller_(caller), waits_(waits) {
  if (!waits_) ++statistics_.open_calls_;
}

Statistics::OpenCall::~OpenCall() {
  // A login host can name any number of users.
  constexpr size_t kMostUsers = 10'000;
  const Elapsed elapsed = waits_ ? Elapsed() : std::chrono::steady_clock::now() - began_;
  const auto add = [&](v1::CallStatistics& calls) {
    AddTiming(elapsed, *calls.mutable_timing());
    calls.set_failures(calls.failures() + (failed_ ? 1 : 0));
  };
  if (!waits_) --statistics_.open_calls_;
  const std::scoped_lock lock(statistics_.mutex_);
  add(statistics_.methods_[path_]);
  auto& users = statistics_.users_;
  if (users.size() >= kMostUsers && !users.contains(caller_.uid)) return;
  v1::CallStatistics& of_user = users[caller_.uid];
  if (of_user.name().empty()) of_user.set_name(caller_.user.empty() ? "anonymous" : caller_.user);
  add(of_user);
}

void Statistics::CountPass(const Plan& plan, Elapsed elapsed) {
  const std::scoped_lock lock(mutex_);
  AddPass(plan, elapsed, *counts_.mutable_passes());
  if (!plan.starts.empty()) AddPass(plan, elapsed, *counts_.mutable_backfill_passes());
  counts_.set_jobs_started(counts_.jobs_started() + plan.counts.started);
  counts_.set_jobs_backfilled(counts_.jobs_backfilled() + plan.counts.backfilled);
  backfilled_since_start_ += plan.counts.backfilled;
}

void Statistics::CountCommit(const std::vector<JobEvent>& events, Elapsed elapsed) {
  const std::scoped_lock lock(mutex_);
  AddTiming(elapsed, *counts_.mutable_commits());
  for (const JobEvent& event : events) {
    const uint64_t jobs = std::max(event.array_tasks.size(), 1U);
    if (event.state == JobState::kPending && event.attempt == 0)
      counts_.set_jobs_submitted(counts_.jobs_submitted() + jobs);
    if (HasEnded(event.state)) ended_[event.state] += jobs;
  }
}

void Statistics::CountFailedCommit() {
  const std::scoped_lock lock(mutex_);
  counts_.set_failed_commits(counts_.failed_commits() + 1);
}

v1::Statistics Statistics::Read() {
  const std::scoped_lock lock(mutex_);
  v1::Statistics all = counts_;
  all.set_since(UnixSeconds(since_));
  all.set_jobs_backfilled_since_start(backfilled_since_start_);
  all.set_open_calls(open_calls_);
  for (const auto& [state, count] : ended_) {
    v1::JobCount& ended = *all.add_jobs_ended();
    ended.set_state(static_cast<v1::JobState>(state));
    ended.set_count(count);
  }
  for (const auto& [path, calls] : methods_) {
    v1::CallStatistics& method = *all.add_methods() = calls;
    method.set_name(BaseName(path));
    method.set_id(NumberOfMethod(path));
  }
  for (const auto& [uid, calls] : users_) (*all.add_users() = calls).set_id(uid.value());
  return all;
}

void Statistics::Reset() {
  const std::scoped_lock lock(mutex_);
  counts_.Clear();
  ended_.clear();
  methods_.clear();
  users_.clear();
  since_ = Now();
}

}  // namespace weft
