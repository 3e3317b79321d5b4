#include "cli/slurm/sacct/selection.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/format/job_text.h"

namespace weft {
namespace {

Action SetRange(Selection::Range& range) {
  return [&range](Text value) {
    const std::pair<Text, Text> parts = absl::StrSplit(value, absl::MaxSplits('-', 1));
    WEFT_ASSIGN_OR_RETURN(range.least, ParseAmount(parts.first));
    WEFT_ASSIGN_OR_RETURN(range.most,
                          parts.second.empty() ? range.least : ParseAmount(parts.second));
    return range.least <= range.most ? absl::OkStatus()
                                     : Invalid("the range ", Quoted(value), " runs backwards");
  };
}

absl::Status AddIds(Text value, std::vector<uint32_t>& ids) {
  for (const std::string& id : SplitList(value))
    WEFT_RETURN_IF_ERROR(Assign(ParseCount(id, 1, UINT32_MAX), ids.emplace_back()));
  return absl::OkStatus();
}

bool HasWord(const Words& words, Text word) {
  return std::ranges::any_of(
      words, [word](const std::string& each) { return absl::EqualsIgnoreCase(each, word); });
}

absl::Status SetSchedulingFlags(Text value, Words& flags) {
  flags = SplitList(value);
  for (const std::string& flag : flags) {
    if (!HasWord({"SchedSubmit", "SchedMain", "SchedBackfill", "StartReceived"}, flag))
      return Invalid(Quoted(flag),
                     " is not SchedSubmit, SchedMain, SchedBackfill or StartReceived");
  }
  return absl::OkStatus();
}

}  // namespace

bool Selection::Selects(const JobView& view) const {
  const Job& job = view.job;
  const Tres tres = HeldTres(job);
  // As in Slurm, a shortest limit alone asks for exactly that limit.
  const Duration longest = longest_limit.value_or(shortest_limit.value_or(kUnlimited));
  const auto is_asked_for = [&job](const std::string& feature) {
    return absl::StrContains(job.request->constraint, feature);
  };
  return nodes.Contains(tres.nodes) && cpus.Contains(tres.cpus) &&
         job.time_limit >= shortest_limit.value_or(Duration()) && job.time_limit <= longest &&
         std::ranges::all_of(constraints, is_asked_for) &&
         (associations.empty() || std::ranges::count(associations, job.spec->association_id) > 0) &&
         (reasons.empty() || HasWord(reasons, view.reason)) &&
         (flags.empty() ||
          (job.attempt &&
           (HasWord(flags, "StartReceived") ||
            HasWord(flags, job.attempt->was_backfilled ? "SchedBackfill" : "SchedMain"))));
}

absl::Status SettleWindow(JobQuery& query) {
  const JobFilter& filter = query.filter;
  // `sacct -s RUNNING -S TIME` asks which jobs were running at that moment.
  const bool asks_for_live_states =
      !filter.states.empty() && std::ranges::none_of(filter.states, HasEnded);
  if (asks_for_live_states && query.until == kNoTime) query.until = query.since;
  if (!filter.jobs.empty()) return absl::OkStatus();
  if (query.since == kNoTime) {
    WEFT_ASSIGN_OR_RETURN(query.since, ReadTime("today", Outlook::kPast));
    // `sacct -s RUNNING` asks what is running now, not what was running since midnight.
    if (asks_for_live_states && query.until == kNoTime) query.since = kNoTime;
  }
  if (query.until == kNoTime || query.since <= query.until) return absl::OkStatus();
  return Invalid("Start time (", ShowTime(query.since, "").text, ") requested is after end time (",
                 ShowTime(query.until, "").text, ")");
}

Options SelectionOptions(Selection& selection) {
  return {
      {"nnodes", 'i', "MIN[-MAX]", "Only jobs with this many nodes", SetRange(selection.nodes)},
      {"ncpus", 'I', "MIN[-MAX]", "Only jobs with this many CPUs", SetRange(selection.cpus)},
      {"timelimit-min", 'k', "TIME", "Only jobs with this time limit; with -K, with at least this",
       [&selection](Text v) { return Assign(ParseTimeLimit(v), selection.shortest_limit); }},
      {"timelimit-max", 'K', "TIME", "Only jobs with at most this time limit",
       [&selection](Text v) { return Assign(ParseTimeLimit(v), selection.longest_limit); }},
      {"constraints", 'C', "FEATURES", "Only jobs that asked for all these features",
       SetList(selection.constraints)},
      {"associations", 'x', "IDS", "Only jobs of these associations, as sacctmgr numbers them",
       [&selection](Text v) { return AddIds(v, selection.associations); }},
      {"reason", 'R', "REASONS", "Only jobs with one of these reasons", SetList(selection.reasons)},
      {"flags", 'F', "FLAGS", "Only jobs that started by SchedMain, or by SchedBackfill",
       [&selection](Text v) { return SetSchedulingFlags(v, selection.flags); }},
  };
}

}  // namespace weft
