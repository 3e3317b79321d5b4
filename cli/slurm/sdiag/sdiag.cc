// sdiag: the controller's statistics, under the labels that Slurm's exporters look for.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/calendar.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/json.h"
#include "cli/options/values.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

using CallList = google::protobuf::RepeatedPtrField<v1::CallStatistics>;

enum class CallOrder : uint8_t { kCount, kId, kTotalTime, kAverageTime };

struct SdiagRequest {
  bool reset = false;
  bool json = false;
  CallOrder order = CallOrder::kCount;
  Words clusters;
};

// One number, with its label in the text and its key in JSON. Either may be empty.
struct DiagFigure {
  Text label;
  Text key;
  uint64_t value;
};
using DiagFigures = std::vector<DiagFigure>;

uint64_t MeanOf(uint64_t total, uint64_t count) { return count == 0 ? 0 : total / count; }
uint64_t MeanOf(const v1::Timing& timing) { return MeanOf(timing.total(), timing.count()); }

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
           MeanOf(passes.total_depth(), timing.count())},
          {"Cycles per minute", "schedule_cycle_per_minute", timing.count() * kMinute / seconds},
          {"Last queue length", "schedule_queue_length", PendingJobs(all)},
          {"Cycles out of budget", "schedule_cycle_out_of_budget", passes.out_of_budget()},
          {"", "schedule_cycle_sum", timing.total()},
          {"", "schedule_cycle_depth", passes.total_depth()}};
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
          {"Max cycle", "bf_cycle_max", timing.longest()},
          {"Mean cycle", "bf_cycle_mean", MeanOf(timing)},
          {"Last depth cycle", "bf_last_depth", passes.last_depth()},
          {"Depth Mean", "bf_depth_mean", MeanOf(passes.total_depth(), timing.count())},
          {"Last table size", "bf_table_size", passes.last_planned_starts()},
          {"", "bf_cycle_sum", timing.total()},
          {"", "bf_depth_sum", passes.total_depth()}};
}

DiagFigures CommitFigures(const v1::Statistics& all) {
  const v1::Timing& timing = all.commits();
  return {{"Last commit", "commit_last", timing.last()},
          {"Max commit", "commit_max", timing.longest()},
          {"Total commits", "commit_total", timing.count()},
          {"Mean commit", "commit_mean", MeanOf(timing)},
          {"Failed commits", "commit_failed", all.failed_commits()}};
}

void SortCalls(CallOrder order, CallList& calls) {
  const auto weight = [order](const v1::Timing& timing) -> uint64_t {
    if (order == CallOrder::kCount) return timing.count();
    if (order == CallOrder::kTotalTime) return timing.total();
    return order == CallOrder::kAverageTime ? MeanOf(timing) : 0;
  };
  std::sort(calls.pointer_begin(), calls.pointer_end(), [&](const auto* a, const auto* b) {
    return std::pair(weight(b->timing()), a->id()) < std::pair(weight(a->timing()), b->id());
  });
}

std::string DiagTime(int64_t seconds) {
  return absl::StrCat(
      FormatTime(FromUnixSeconds(seconds), absl::LocalTimeZone(), "%a %b %d %H:%M:%S %Y"), " (",
      seconds, ")");
}

// The values begin at `column`, or else after one blank.
void PrintFigures(const DiagFigures& figures, Text indent, int column) {
  for (const DiagFigure& figure : figures) {
    if (!figure.label.empty())
      PrintLine(indent, absl::StrFormat("%-*s %d", column - 1, absl::StrCat(figure.label, ":"),
                                        figure.value));
  }
}

void PrintCalls(const CallList& calls, int name_width, int id_width) {
  for (const v1::CallStatistics& each : calls) {
    PrintLine(absl::StrFormat("\t%-*s(%*d) count:%-6d ave_time:%-6d total_time:%d", name_width,
                              Printable(each.name()) + " ", id_width, each.id(),
                              each.timing().count(), MeanOf(each.timing()), each.timing().total()));
  }
}

void PrintDiagText(const v1::Statistics& all) {
  const std::string rule(55, '*');
  PrintLine(rule, "\nsdiag output at ", DiagTime(all.now()), "\nData since      ",
            DiagTime(all.since()), "\n", rule);
  PrintFigures(ServerFigures(all), "", 22);
  PrintLine();
  PrintFigures(JobFigures(all), "", 16);
  PrintLine("\nJob states ts:  ", DiagTime(all.now()));
  PrintFigures(StateFigures(all), "", 16);
  PrintLine("\nMain schedule statistics (microseconds):");
  PrintFigures(PassFigures(all), "\t", 14);
  PrintLine("\nBackfilling stats");
  PrintFigures(BackfillFigures(all), "\t", 12);
  if (const int64_t last = all.backfill_passes().last_time(); last != 0)
    PrintLine("\tLast cycle when: ", DiagTime(last));
  PrintLine("\nCommit statistics (microseconds):");
  PrintFigures(CommitFigures(all), "\t", 16);
  PrintLine("\nRemote Procedure Call statistics by message type");
  PrintCalls(all.methods(), 40, 5);
  PrintLine("\nRemote Procedure Call statistics by user");
  PrintCalls(all.users(), 16, 8);
}

// Slurm's form for a number that need not be set.
Json OptionalNumber(uint64_t number, bool is_set = true) {
  return {{"set", is_set}, {"infinite", false}, {"number", number}};
}

Json CallsAsJson(const CallList& calls, const char* id_key, const char* name_key) {
  Json list = Json::array();
  for (const v1::CallStatistics& each : calls) {
    list.push_back({{id_key, each.id()},
                    {name_key, each.name()},
                    {"count", each.timing().count()},
                    {"total_time", each.timing().total()},
                    {"average_time", OptionalNumber(MeanOf(each.timing()))}});
  }
  return list;
}

void PrintDiagJson(const v1::Statistics& all) {
  const auto time = [](int64_t seconds) {
    return OptionalNumber(static_cast<uint64_t>(seconds), seconds != 0);
  };
  Json statistics = {{"req_time", time(all.now())},
                     {"req_time_start", time(all.since())},
                     {"job_states_ts", time(all.now())},
                     {"bf_when_last_cycle", time(all.backfill_passes().last_time())}};
  for (const auto figures :
       {ServerFigures, JobFigures, StateFigures, PassFigures, BackfillFigures, CommitFigures}) {
    for (const DiagFigure& figure : figures(all))
      statistics[std::string(figure.key)] = figure.value;
  }
  statistics["rpcs_by_message_type"] = CallsAsJson(all.methods(), "type_id", "message_type");
  statistics["rpcs_by_user"] = CallsAsJson(all.users(), "user_id", "user");
  PrintLine(Dump(
      {{"statistics", statistics}, {"errors", Json::array()}, {"warnings", Json::array()}}, 2));
}

absl::Status RunSdiag(const SdiagRequest& request) {
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  if (request.reset) {
    WEFT_RETURN_IF_ERROR(
        WithContext("slurm_reset_statistics",
                    client.Call(methods::kResetStatistics, v1::Empty(), Repeat::kSafe).status()));
    PrintLine("Reset scheduling statistics");
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(v1::Statistics all,
                        client.Call(methods::kGetStatistics, v1::Empty(), Repeat::kSafe));
  SortCalls(request.order, *all.mutable_methods());
  SortCalls(request.order, *all.mutable_users());
  request.json ? PrintDiagJson(all) : PrintDiagText(all);
  return absl::OkStatus();
}

}  // namespace

int Sdiag(const Words& words) {
  SdiagRequest request;
  const auto sort_by = [&request](CallOrder order) {
    return [&request, order](Text) {
      request.order = order;
      return absl::OkStatus();
    };
  };
  Options options = {
      {"all", 'a', "", "Print the statistics (the default)", SetFlag(request.reset, false)},
      {"reset", 'r', "", "Set the counts to zero; for administrators", SetFlag(request.reset)},
      {"sort-by-id", 'i', "", "Sort calls by the method's number or the uid",
       sort_by(CallOrder::kId)},
      {"sort-by-time", 't', "", "Sort calls by their total time", sort_by(CallOrder::kTotalTime)},
      {"sort-by-time2", 'T', "", "Sort calls by their average time",
       sort_by(CallOrder::kAverageTime)},
      ClustersOption(request.clusters),
      {"json", 0, "", "Print JSON, with the names that Slurm gives the fields",
       SetFlag(request.json)},
      Unsupported("yaml", 0, "", "use --json"),
  };
  AddHelp(options,
          {"[OPTION]...",
           "Shows what the controller has done since it started, and how long that has taken."},
          'h');
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SDIAG_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(RunSdiag(request));
}

}  // namespace weft
