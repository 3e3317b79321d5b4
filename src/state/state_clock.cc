// The part of State that follows a clock that is set.
#include "state/state.h"

namespace weft {
namespace {

// Times that people named, such as a --begin still to come or the end of a reservation, stay.
void Shift(Job& job, Time now, Duration jump) {
  const auto shift = [jump](Time& time) {
    if (time != kNoTime) time += jump;
  };
  shift(job.submit_time);
  if (job.begin_time <= now || job.restarts > 0) {
    shift(job.begin_time);
    shift(job.accrue_time);
  }
  for (Dependency& term : job.dependencies.terms) shift(term.not_before);
  if (!job.attempt) return;
  EditAttempt(job, [&shift](Attempt& attempt) {
    if (attempt.preempt_time != kNoTime) shift(attempt.cutoff);
    for (Time* time :
         {&attempt.start_time, &attempt.suspend_time, &attempt.exempt_until, &attempt.preempt_time,
          &attempt.result.end_time, &attempt.steps_result.end_time})
      shift(*time);
    for (std::shared_ptr<const Step>& step : attempt.steps) {
      auto shifted = std::make_shared<Step>(*step);
      shift(shifted->start_time);
      step = std::move(shifted);
    }
  });
}

}  // namespace

void State::ShiftClock(Duration jump) {
  std::vector<Job> jobs;
  std::vector<NodeEntry> nodes;
  live_.jobs.ForEach([&](const JobEntry& entry) {
    Shift(jobs.emplace_back(entry.job), now_, jump);
    changed_.insert(entry.job.id);
  });
  live_.nodes.ForEach([&](const NodeEntry& node) {
    nodes.push_back(
        {node.record, node.agent, {}, node.unresponsive_since + jump, node.fence_due + jump});
  });
  now_ += jump;
  UsageBook stored_usage = usage_tracker_->usage().Stored();
  stored_usage.charged_until += jump;
  stored_usage.reset_at = std::min(stored_usage.reset_at, now_);
  usage_tracker_ = std::make_unique<UsageTracker>(stored_usage, live_.accounts, now_);
  StoreUsage();
  Build(std::move(jobs), std::move(nodes));
}

}  // namespace weft
