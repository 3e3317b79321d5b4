#include "cli/slurm/sdiag/figures.h"

#include <algorithm>

#include "model/job_state.h"

namespace weft {
namespace {

uint64_t MeanPer(uint64_t total, uint64_t count) { return count == 0 ? 0 : total / count; }

uint64_t JobsIn(const google::protobuf::RepeatedPtrField<v1::JobCount>& counts,
                std::initializer_list<JobState> states) {
  uint64_t sum = 0;
  for (const v1::JobCount& each : counts)
    sum += std::ranges::count(states, static_cast<JobState>(each.state())) > 0 ? each.count() : 0;
  return sum;
}

uint64_t PendingJobs(const v1::Statistics& all) {
  return JobsIn(all.totals().jobs(), {JobState::kPending});
}

}  // namespace

uint64_t MeanOf(const v1::Timing& timing) { return MeanPer(timing.total(), timing.count()); }

DiagFigures ServerFigures(const v1::Statistics& all) {
  return {{"Server thread count", "server_thread_count", all.open_calls()},
          {"Agent queue size", "agent_queue_size", all.queued_orders()},
          {"Agent count", "agent_count", all.agents()},
          {"DBD Agent queue size", "dbd_agent_queue_size", all.queued_events()}};
}

DiagFigures JobFigures(const v1::Statistics& all) {
  using enum JobState;
  return {{"Jobs submitted", "jobs_submitted", all.jobs_submitted()},
          {"Jobs started", "jobs_started", all.jobs_started()},
          {"Jobs completed", "jobs_completed",
           JobsIn(all.jobs_ended(), {kCompleted, kFailed, kTimeout, kOutOfMemory})},
          {"Jobs canceled", "jobs_canceled",
           JobsIn(all.jobs_ended(), {kCancelled, kDeadline, kPreempted})},
          {"Jobs failed", "jobs_failed", JobsIn(all.jobs_ended(), {kNodeFail})}};
}

DiagFigures StateFigures(const v1::Statistics& all) {
  return {{"Jobs pending", "jobs_pending", PendingJobs(all)},
          {"Jobs running", "jobs_running", JobsIn(all.totals().jobs(), {JobState::kRunning})}};
}

DiagFigures PassFigures(const v1::Statistics& all) {
  constexpr uint64_t kMinute = 60;
  const v1::PassStatistics& passes = all.passes();
  const v1::Timing& timing = passes.timing();
  const auto seconds = static_cast<uint64_t>(std::max<int64_t>(all.now() - all.since(), kMinute));
  return {{"Last cycle", "schedule_cycle_last", timing.last()},
          {"Max cycle", "schedule_cycle_max", timing.longest()},
          {"Total cycles", "schedule_cycle_total", timing.count()},
          {"Mean cycle", "schedule_cycle_mean", MeanOf(timing)},
          {"Mean depth cycle", "schedule_cycle_mean_depth",
           MeanPer(passes.total_depth(), timing.count())},
          {"Cycles per minute", "schedule_cycle_per_minute", timing.count() * kMinute / seconds},
          {"Last queue length", "schedule_queue_length", PendingJobs(all)},
          {"Cycles out of budget", "schedule_exit.max_sched_time", passes.out_of_budget()},
          {"", "schedule_exit.end_job_queue", timing.count() - passes.out_of_budget()},
          {"", "schedule_cycle_sum", timing.total(), 41},
          {"", "schedule_cycle_depth", passes.total_depth(), 41}};
}

DiagFigures BackfillFigures(const v1::Statistics& all) {
  const v1::PassStatistics& passes = all.backfill_passes();
  const v1::Timing& timing = passes.timing();
  return {{"Total backfilled jobs (since last slurm start)", "bf_backfilled_jobs",
           all.jobs_backfilled_since_start()},
          {"Total backfilled jobs (since last stats cycle start)", "bf_last_backfilled_jobs",
           all.jobs_backfilled()},
          {"Total cycles", "bf_cycle_counter", timing.count()},
          {"Last cycle", "bf_cycle_last", timing.last()},
          {"Max cycle", "bf_cycle_max", timing.longest(), 41},
          {"Mean cycle", "bf_cycle_mean", MeanOf(timing)},
          {"Last depth cycle", "bf_last_depth", passes.last_depth()},
          {"Depth Mean", "bf_depth_mean", MeanPer(passes.total_depth(), timing.count())},
          {"Last queue length", "bf_queue_len", PendingJobs(all)},
          {"Last table size", "bf_table_size", passes.last_planned_starts()},
          {"", "bf_exit.bf_max_time", passes.out_of_budget()},
          {"", "bf_exit.end_job_queue", timing.count() - passes.out_of_budget()},
          {"", "bf_cycle_sum", timing.total()},
          {"", "bf_depth_sum", passes.total_depth()}};
}

DiagFigures CommitFigures(const v1::Statistics& all) {
  const v1::Timing& timing = all.commits();
  return {{"Last commit", "", timing.last()},
          {"Max commit", "", timing.longest()},
          {"Total commits", "", timing.count()},
          {"Mean commit", "", MeanOf(timing)},
          {"Failed commits", "", all.failed_commits()}};
}

DiagFigures AllFigures(const v1::Statistics& all) {
  DiagFigures figures;
  for (const auto group : {ServerFigures, JobFigures, StateFigures, PassFigures, BackfillFigures})
    std::ranges::copy(group(all), std::back_inserter(figures));
  return figures;
}

}  // namespace weft
