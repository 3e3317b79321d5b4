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
  if (!job.run) return;
  EditRun(job, [&shift](Run& run) {
    if (run.preempt_time != kNoTime) shift(run.cutoff);
    for (Time* time : {&run.start_time, &run.suspend_time, &run.exempt_until, &run.preempt_time,
                       &run.result.end_time, &run.steps_result.end_time})
      shift(*time);
    for (Step& step : run.steps) shift(step.start_time);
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
    nodes.push_back({node.status, node.agent, {}, node.silent_since + jump, node.fence_due + jump});
  });
  now_ += jump;
  UsageBook book = books_->usage().Book();
  book.charged_until += jump;
  book.reset_at = std::min(book.reset_at, now_);
  books_ = std::make_unique<Books>(book, live_.accounts, now_);
  StoreUsage();
  Build(std::move(jobs), std::move(nodes));
}

}  // namespace weft
