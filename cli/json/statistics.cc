// The record of sdiag.
#include "cli/json/cluster.h"
#include "cli/slurm/sdiag/figures.h"

namespace weft {
namespace {

template <bool kIsUser>
struct JsonCalls {
  const v1::CallStatistics* calls;

  static const JsonSchema& Schema() {
    using R = const JsonCalls&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonCalls>(
        kIsUser ? "calls_by_user" : "calls_by_method",
        {
            {kIsUser ? "user_id" : "type_id", [](R r) { return r.calls->id(); }},
            {kIsUser ? "user" : "message_type", [](R r) { return r.calls->name(); }},
            {"count", [](R r) { return r.calls->timing().count(); }},
            {"total_time", [](R r) { return r.calls->timing().total(); }},
            {"average_time", [](R r) { return MeanOf(r.calls->timing()); }, 40, 40},
            {"average_time",
             [](R r) { return JsonNumber::Of(static_cast<int64_t>(MeanOf(r.calls->timing()))); },
             41},
            {kIsUser ? "" : "queued dropped cycle_last cycle_max", Absent<int>(), 41},
        });
    return kSchema;
  }

  static std::vector<JsonCalls> Of(
      const google::protobuf::RepeatedPtrField<v1::CallStatistics>& all) {
    std::vector<JsonCalls> list;
    for (const v1::CallStatistics& each : all) list.push_back({&each});
    return list;
  }
};

// The keys of the figures that came with this version of the schema.
std::string FigurePaths(uint32_t since_version) {
  std::string paths;
  for (const DiagFigure& each : AllFigures({})) {
    if (each.since_version == since_version) absl::StrAppend(&paths, each.key, " ");
  }
  return paths;
}

uint64_t FigureAt(const JsonStatistics& statistics, Text path) {
  const DiagFigures figures = AllFigures(*statistics.all);
  return std::ranges::find(figures, path, &DiagFigure::key)->value;
}

}  // namespace

const JsonSchema& JsonStatistics::Schema() {
  using R = const JsonStatistics&;
  static const std::string kFigures = FigurePaths(0);
  static const std::string kFiguresSince41 = FigurePaths(41);
  static const JsonSchema kSchema = JsonSchema::Of<JsonStatistics>(
      "statistics",
      {
          {kFigures, [](R r, Text path) { return FigureAt(r, path); }},
          {kFiguresSince41, [](R r, Text path) { return FigureAt(r, path); }, 41},
          {"req_time job_states_ts", [](R r) { return JsonNumber::Of(r.all->now()); }},
          {"req_time_start", [](R r) { return JsonNumber::Of(r.all->since()); }},
          {"bf_when_last_cycle",
           [](R r) { return JsonNumber::IfGiven(r.all->backfill_passes().last_time()); }},
          {"rpcs_by_message_type", [](R r) { return JsonCalls<false>::Of(r.all->methods()); }},
          {"rpcs_by_user", [](R r) { return JsonCalls<true>::Of(r.all->users()); }},
          {"parts_packed", [](R) { return 1; }},
          {"agent_thread_count gettimeofday_latency bf_backfilled_het_jobs bf_depth_mean_try "
           "bf_last_depth_try bf_depth_try_sum bf_queue_len_mean bf_queue_len_sum "
           "bf_table_size_mean schedule_exit.default_queue_depth schedule_exit.max_job_start "
           "schedule_exit.max_rpc_cnt schedule_exit.licenses bf_exit.bf_max_job_start "
           "bf_exit.bf_max_job_test bf_exit.bf_node_space_size bf_exit.state_changed",
           Absent<int>()},
          {"bf_table_size_sum", Absent<int>(), 41},
          {"bf_active", Absent<bool>()},
          {"pending_rpcs pending_rpcs_by_hostlist", Absent<std::vector<std::string>>(), 41},
      });
  return kSchema;
}

}  // namespace weft
