// The records of sacct.
#include <span>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "cli/format/job_text.h"
#include "cli/json/jobs.h"
#include "cli/json/tres.h"
#include "cli/slurm/sacct/task_figures.h"
#include "os/users.h"

namespace weft {
namespace {

// `path` is as in "time.user.seconds".
int64_t CpuTimePart(const UsageRow& row, Text path) {
  const int64_t micros = (absl::StrContains(path, ".system.") ? 0 : row.usage.user_cpu_micros) +
                         (absl::StrContains(path, ".user.") ? 0 : row.usage.system_cpu_micros);
  return absl::EndsWith(path, "microseconds") ? micros % 1'000'000 : micros / 1'000'000;
}

constexpr Text kCpuTimePaths =
    "time.system.seconds time.system.microseconds time.user.seconds time.user.microseconds "
    "time.total.seconds "
    "time.total.microseconds";

// In Slurm's schema, "requested" is what tasks have taken in, and "consumed" what they have
// written.
std::vector<JsonTaskTres> TaskTresAt(const UsageRow& row, Text path) {
  const Figure figure = absl::EndsWith(path, "max")       ? Figure::kMost
                        : absl::EndsWith(path, "min")     ? Figure::kLeast
                        : absl::EndsWith(path, "average") ? Figure::kMean
                                                          : Figure::kTotal;
  std::vector<JsonTaskTres> list;
  for (const auto& [name, measure] :
       absl::StrContains(path, "consumed") ? TresWritten() : TresTakenIn()) {
    const std::optional<TaskValue> value = FigureOf(row, measure, figure);
    if (value)
      list.push_back({{std::string(name),
                       measure == TaskMeasure::kCpuMicros ? value->value / 1000 : value->value},
                      value->node,
                      value->task});
  }
  return list;
}

std::vector<JsonTres> TresAt(const UsageRow& row, Text path) {
  std::vector<JsonTres> list;
  for (JsonTaskTres& each : TaskTresAt(row, path)) list.push_back(std::move(each.tres));
  return list;
}

// clang-format off
struct JsonPastStep {
  const UsageRow* row;

  static const JsonSchema& Schema() {
    using R = const JsonPastStep&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonPastStep>("step", {
        {"exit_code", [](R r) { return JsonExitCode::Of(r.row->exit_code, r.row->end == kNoTime); }},
        {"nodes.count", [](R r) { return r.row->tres.nodes; }},
        {"nodes.list", [](R r) { return ExpandHostList(r.row->nodes).value_or(Words()); }},
        {"nodes.range", [](R r) { return r.row->nodes; }},
        {"state", [](R r) { return Words{r.row->state}; }},
        {"step.id", [](R r) { return absl::StrCat(r.row->job().id.value(), ".", r.row->step); }},
        {"step.name", [](R r) { return r.row->name; }},
        {"task.distribution", [](R r) { return LayoutOf(*r.row); }},
        {"tasks.count", [](R r) { return r.row->tasks; }},
        {"time.elapsed", [](R r) { return r.row->elapsed.count(); }},
        {"time.end", [](R r) { return JsonNumber::At(r.row->end); }},
        {"time.limit", [](R r) { return JsonNumber::Minutes(StepTimeLimit(*r.row)); }, 43},
        {"time.start", [](R r) { return JsonNumber::At(r.row->start); }},
        {"time.suspended", [](R r) { return TimeSuspended(r.row->job(), r.row->header->now).count(); }},
        {kCpuTimePaths, [](R r, Text path) { return CpuTimePart(*r.row, path); }},
        {"tres.allocated", [](R r) { return JsonTresOf(r.row->tres, *r.row->header); }},
        {"tres.requested.max tres.requested.min tres.consumed.max tres.consumed.min", [](R r, Text path) { return TaskTresAt(*r.row, path); }},
        {"tres.requested.average tres.requested.total tres.consumed.average tres.consumed.total", [](R r, Text path) { return TresAt(*r.row, path); }},
        {"pid kill_request_user CPU.governor", Absent<Text>()},
        {"CPU.requested_frequency.min CPU.requested_frequency.max statistics.energy.consumed", Absent<JsonNumber>()},
        {"statistics.CPU.actual_frequency", Absent<int>()},
        {"step.stderr step.stderr_expanded step.stdin step.stdin_expanded step.stdout step.stdout_expanded", Absent<Text>(), 43},
    });
    return kSchema;
  }
};

std::vector<JsonPastStep> PastStepsOf(const JsonPastJob& job) {
  std::vector<JsonPastStep> steps;
  for (const UsageRow& row : std::span(job.rows).subspan(1)) steps.push_back({&row});
  return steps;
}

std::string StreamAt(const Job& job, Text path) {
  const Stream stream = absl::StartsWith(path, "stdin") ? Stream::kInput : absl::StartsWith(path, "stdout") ? Stream::kOutput : Stream::kError;
  if (!job.spec->HasScript()) return "";
  return absl::EndsWith(path, "expanded") ? StreamPath(job, stream) : StreamPattern(job, stream);
}

}  // namespace

const JsonSchema& JsonPastJob::Schema() {
  using R = const JsonPastJob&;
  using N = JsonNumber;
  static const JsonSchema kSchema = JsonSchema::Of<JsonPastJob>("job", {
      {"account association.account", [](R r) { return r.spec().account; }},
      {"allocation_nodes", [](R r) { return r.job().attempt ? r.row().tres.nodes : 0; }},
      {"array.job_id", [](R r) { return r.job().array_id.value(); }},
      {"array.limits.max.running.tasks", [](R r) { return r.job().array_throttle; }},
      {"array.task", [](R r) { return r.job().array_tasks.size() > 1 ? ArrayTasks(r.job()) : ""; }},
      {"array.task_id", [](R r) { return r.job().array_tasks.size() == 1 ? N::Of(r.job().array_tasks.front()) : N(); }},
      {"cluster association.cluster", [](R r) { return r.row().header->name; }},
      {"comment.administrator", [](R r) { return r.spec().admin_comment; }},
      {"comment.job", [](R r) { return r.spec().comment; }},
      {"constraints", [](R r) { return r.job().request->constraint; }},
      {"container", [](R r) { return ContainerOf(r.row()); }},
      {"derived_exit_code", [](R r) { return JsonExitCode::Of(DerivedExitCode(r.job())); }},
      {"exit_code", [](R r) { return JsonExitCode::Of(r.row().exit_code); }},
      {"extra", [](R r) { return r.spec().extra; }},
      {"failed_node", [](R r) { return r.job().attempt ? r.job().attempt->failed_node : ""; }},
      {"flags", [](R r) { return JsonFlags({{"STARTED_ON_SCHEDULE", r.job().attempt && !r.job().attempt->was_backfilled}, {"STARTED_ON_BACKFILL", r.job().attempt && r.job().attempt->was_backfilled}, {"START_RECEIVED", r.job().attempt != nullptr}}); }},
      {"group", [](R r) { return r.spec().owner.group; }},
      {"het.job_id", [](R r) { return r.spec().het.leader.value(); }},
      {"het.job_offset", [](R r) { return r.job().IsHet() ? N::Of(r.spec().het.offset) : N(); }},
      {"hold", [](R r) { return r.job().hold != Hold::kNone; }},
      {"job_id", [](R r) { return r.job().id.value(); }},
      {"kill_request_user", [](R r) { return r.job().cancelled_by ? FindUser(*r.job().cancelled_by).name : ""; }},
      {"licenses", [](R r) { return r.job().request->licenses; }},
      {"name", [](R r) { return r.spec().name; }},
      {"nodes", [](R r) { return r.row().nodes.empty() ? "None assigned" : r.row().nodes; }},
      {"partition", [](R r) { return r.job().Partitions(); }},
      {"priority", [](R r) { return N::Of(r.row().view->priority); }},
      {"qos", [](R r) { return r.spec().Qos(); }},
      {"qosreq", [](R r) { return r.spec().requested_qos; }, 42},
      {"required.CPUs", [](R r) { return r.job().requested.cpus; }},
      {"required.memory_per_cpu required.memory_per_node", [](R r, Text path) { return r.job().requested.memory.basis == (absl::EndsWith(path, "cpu") ? MemoryBasis::kPerCpu : MemoryBasis::kPerNode) ? N::Of(r.job().requested.memory.size.value()) : N(); }},
      {"reservation.name", [](R r) { return r.job().request->reservation; }},
      {"reservation.requested", [](R r) { return r.job().request->reservation_is_magnetic ? "" : r.job().request->reservation; }, 43},
      {"restart_cnt", [](R r) { return r.job().restarts; }, 42},
      {"state.current", [](R r) { return Words{r.row().state.substr(0, r.row().state.find(' '))}; }},
      {"state.reason", [](R r) { return BareReason(r.row().view->reason); }},
      {"stdin stdout stderr stdin_expanded stdout_expanded stderr_expanded", [](R r, Text path) { return StreamAt(r.job(), path); }, 41},
      {"steps", [](R r) { return PastStepsOf(r); }},
      {"submit_line", [](R r) { return r.spec().submit_line; }},
      {"time.elapsed", [](R r) { return r.row().elapsed.count(); }},
      {"time.eligible", [](R r) { return UnixSeconds(EligibleTime(r.job())); }},
      {"time.end", [](R r) { return UnixSeconds(r.row().end); }},
      {"time.limit", [](R r) { return N::Minutes(r.job().time_limit); }},
      {"time.planned", [](R r) { return N::Of(TimeWaited(r.row()).count()); }, 41},
      {"time.start", [](R r) { return UnixSeconds(r.row().start); }},
      {"time.submission", [](R r) { return UnixSeconds(r.job().submit_time); }},
      {"time.suspended", [](R r) { return TimeSuspended(r.job(), r.row().header->now).count(); }},
      {kCpuTimePaths, [](R r, Text path) { return CpuTimePart(r.row(), path); }},
      {"tres.allocated", [](R r) { return JsonTresOf(r.job().attempt ? r.row().tres : Tres(), *r.row().header); }},
      {"tres.requested", [](R r) { return JsonTresOf(RequestedTres(r.job()), *r.row().header); }},
      {"user association.user", [](R r) { return r.spec().owner.user; }},
      {"wckey.wckey", [](R r) { return r.spec().wckey; }},
      {"working_directory", [](R r) { return r.spec().work_dir; }},
      {"comment.system", [](R r) { return r.spec().system_comment; }},
      {"association.partition block mcs.label script used_gres", Absent<Text>()},
      {"association.id", [](R r) { return r.spec().association_id; }},
      {"reservation.id", Absent<int>()},
      {"wckey.flags", Absent<Words>()},
      {"segment_size", [](R r) { return r.job().request->segment; }, 43},
  });
  return kSchema;
}
// clang-format on

}  // namespace weft
