#include "daemon/controller/purger.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "base/calendar.h"
#include "os/process.h"
#include "store/archive_file.h"
#include "store/purge.h"

namespace weft {
namespace {

// In the order of RecordKind.
constexpr auto kRecordNames = std::to_array<const char*>(
    {"environments", "scripts", "steps", "job records", "batches of job events", "node events",
     "audit records", "batches of usage"});

// The rule for each RecordKind.
std::array<RetentionRule, kRecordNames.size()> RulesOf(const RetentionSettings& settings) {
  const auto part_of_job = [&settings](RetentionRule rule) {
    rule.purge_after = std::min(rule.purge_after, settings.jobs.purge_after);
    return rule;
  };
  return {part_of_job(settings.environments),
          part_of_job(settings.scripts),
          part_of_job(settings.steps),
          settings.jobs,
          RetentionRule{settings.jobs.purge_after},
          settings.node_events,
          settings.audit,
          settings.usage};
}

}  // namespace

void Purger::SweepIfDue() {
  const Settings settings = services_.engine.snapshot()->cluster().settings;
  const Duration shortest =
      std::ranges::min(RulesOf(settings.retention), {}, &RetentionRule::purge_after).purge_after;
  if (SinceBoot() < swept_at_ + std::min(shortest / 10, Duration(60))) return;
  swept_at_ = SinceBoot();
  for (const auto& [kind, outcome] : SweepAll(settings)) {
    const absl::Status& status = outcome.status();
    // Aborted means that a job was requeued or stored meanwhile. The next sweep allows for that.
    if (std::exchange(logged_failures_[kind], status) != status && !status.ok() &&
        !absl::IsAborted(status))
      spdlog::error("{}", std::string(status.message()));
  }
}

absl::StatusOr<std::vector<std::string>> Purger::SweepNow(const Settings& settings) {
  std::vector<std::string> lines;
  const auto sweep = [&] {
    const Outcomes outcomes = SweepAll(settings);
    if (outcomes.empty())
      return Invalid("no period is set: give a key such as PurgeJobAfter=, here or in slurm.conf");
    absl::Status status;
    for (const auto& [kind, outcome] : outcomes) {
      status.Update(outcome.status());
      if (outcome.ok() && !outcome->empty()) lines.push_back(*outcome);
    }
    return status;
  };
  absl::Status status = sweep();
  // A job was requeued or stored meanwhile, which a second sweep allows for.
  if (absl::IsAborted(status)) status = sweep();
  if (status.ok()) return lines;
  lines.insert(lines.begin(), std::string(status.message()));
  return Refused(absl::StrJoin(lines, "; "));
}

Purger::Outcomes Purger::SweepAll(const Settings& settings) {
  const std::scoped_lock turn(sweeping_);
  const auto rules = RulesOf(settings.retention);
  Outcomes outcomes;
  // A job may be stored long after its end, as when its node was cut off.
  const Time earliest_end = services_.engine.TakeEarliestEnd();
  for (auto& [kind, until] : swept_until_) until = std::min(until, earliest_end);
  const Time now = Now();  // One for all kinds, so that no record is due before its parts.
  bool job_parts_are_gone = true;
  for (size_t i = 0; i < rules.size(); ++i) {
    const auto kind = static_cast<RecordKind>(i);
    if (rules.at(i).purge_after == kUnlimited || (kind == RecordKind::kJobs && !job_parts_are_gone))
      continue;
    outcomes[kind] = WithContext(absl::StrCat("old ", kRecordNames.at(i),
                                              " are kept, since they cannot be archived or purged"),
                                 Sweep(settings, kind, rules.at(i), now));
    job_parts_are_gone &= outcomes[kind].ok();
  }
  return outcomes;
}

// An old job may have been stored since its parts were looked for, as by an import. They would go
// with its record, without being archived.
absl::Status Purger::CheckPartsAreGone(const Purge& purge) {
  WEFT_ASSIGN_OR_RETURN(const bool takes_parts, TakesJobParts(*database_, purge));
  if (!takes_parts) return absl::OkStatus();
  swept_until_.clear();
  return absl::AbortedError("an old job has been stored");
}

absl::StatusOr<std::string> Purger::Sweep(const Settings& settings, RecordKind kind,
                                          RetentionRule rule, Time now) {
  if (!database_) {
    // A crash may have left purged bytes in the write-ahead log, which any purge empties.
    WEFT_RETURN_IF_ERROR(Commit({}, kNoTime));
    WEFT_ASSIGN_OR_RETURN(database_,
                          Database::Open(folder_.DatabasePath(), Database::Access::kRead));
  }
  const std::string& named = settings.retention.archive_dir;
  const std::string archive_dir = named.empty() ? folder_.PathOf("archive") : named;
  // The current second is not over, so its records are not as old as they seem.
  const Time until = now - rule.purge_after - Duration(1);
  PurgePlanner planner(*database_, kind, swept_until_[kind], until);
  size_t purged = 0;
  for (bool more = true; more;) {
    if (Stops()) return absl::AbortedError("the controller stops");
    if (kind <= RecordKind::kJobs) WEFT_RETURN_IF_ERROR(CatchUpContentUses());
    WEFT_ASSIGN_OR_RETURN(PurgeSlice slice, planner.Next(*services_.engine.snapshot()));
    more = !slice.is_last;
    if (slice.records == 0) continue;
    WEFT_RETURN_IF_ERROR(CheckPartsAreGone(slice.purge));
    if (rule.archives)
      WEFT_RETURN_IF_ERROR(ArchiveSlice(*database_, slice, archive_dir, settings.cluster_name));
    WEFT_RETURN_IF_ERROR(
        Commit(std::move(slice.purge), kind == RecordKind::kJobs ? until : kNoTime));
    purged += slice.records;
  }
  // The records of an array's earlier tasks fall due with its last, so they must be seen again.
  if (kind != RecordKind::kJobs) swept_until_[kind] = until;
  if (purged == 0) return "";
  std::string line = absl::StrCat(rule.archives ? "archived and purged " : "purged ",
                                  kRecordNames.at(static_cast<size_t>(kind)), " from before ",
                                  FormatTime(until + Duration(1), settings.zone), ": ", purged);
  spdlog::info("{}", line);
  return line;
}

// In small commits, since a slice that deletes contents would do all that is left in its own.
absl::Status Purger::CatchUpContentUses() {
  while (!Stops()) {
    WEFT_ASSIGN_OR_RETURN(const bool are_behind, AreContentUsesBehind(*database_));
    if (!are_behind) return absl::OkStatus();
    WEFT_RETURN_IF_ERROR(Commit({}, kNoTime));
  }
  return absl::AbortedError("the controller stops");
}

// Then rests for as long as the commit took, which leaves the core at least half of its time.
absl::Status Purger::Commit(Purge purge, Time until) {
  std::unique_lock reports(services_.usage_reports, std::defer_lock);
  if (!purge.usage.all.empty()) reports.lock();
  const auto began = std::chrono::steady_clock::now();
  absl::Status status =
      services_.engine.Call([&](Core& core) { return core.PurgeRecords(std::move(purge), until); });
  if (reports) reports.unlock();
  std::this_thread::sleep_for(
      std::min<std::chrono::nanoseconds>(std::chrono::steady_clock::now() - began, Duration(1)));
  return status;
}

}  // namespace weft
