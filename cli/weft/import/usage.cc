#include "cli/weft/import/usage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr double kSecondsPerMinute = 60;

absl::StatusOr<double> ParseUsed(Text text) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 0) return value;
  return Invalid(Quoted(text), " is not an amount of usage");
}

// Slurm shows a limit and its use as "LIMIT(MINUTES)".
absl::StatusOr<double> ParseUsedSeconds(Text text) {
  WEFT_ASSIGN_OR_RETURN(const double minutes,
                        ParseUsed(absl::StripSuffix(text.substr(text.find('(') + 1), ")")));
  return minutes * kSecondsPerMinute;
}

// "ann" of "ann(1001)"
std::string WithoutId(Text text) { return std::string(text.substr(0, text.rfind('('))); }

absl::StatusOr<Consumption> ReadConsumption(Text record, Text billed,
                                            std::set<std::string>& foreign) {
  Consumption used;
  WEFT_ASSIGN_OR_RETURN(used.billed, ParseUsed(billed));
  WEFT_ASSIGN_OR_RETURN(used.wall, ParseUsedSeconds(SlurmValue(record, "GrpWall")));
  for (const Text item :
       absl::StrSplit(SlurmValue(record, "GrpTRESMins"), ',', absl::SkipEmpty())) {
    const std::pair<Text, Text> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    WEFT_ASSIGN_OR_RETURN(const double seconds, ParseUsedSeconds(parts.second));
    if (seconds == 0) continue;
    if (const absl::StatusOr<std::string> name = ParseTresName(parts.first); name.ok()) {
      used.tres.push_back({*name, seconds});
    } else {
      foreign.emplace(parts.first);
    }
  }
  return used;
}

void SubtractConsumption(Consumption& total, const Consumption& part) {
  total.billed = std::max(total.billed - part.billed, 0.0);
  total.wall = std::max(total.wall - part.wall, 0.0);
  for (TresValue& each : total.tres)
    each.value = std::max(each.value - ValueOf(part.tres, each.name), 0.0);
  std::erase_if(total.tres, [](const TresValue& each) { return each.value == 0; });
}

// Slurm's figure for an account includes everything below it. A record holds only the rest, which
// is the usage of members that have been deleted.
absl::StatusOr<std::vector<UsageRecord>> ReadAssociationUsage(Text output,
                                                              std::set<std::string>& foreign) {
  std::vector<UsageRecord> records;
  std::map<std::string, size_t> accounts;
  std::vector<std::pair<std::string, Consumption>> parts;
  for (const Text line : SplitSlurmRecords(output, "ClusterName")) {
    UsageRecord record{absl::AsciiStrToLower(SlurmValue(line, "Account")),
                       WithoutId(SlurmValue(line, "UserName")),
                       std::string(SlurmValue(line, "Partition"))};
    const Text figures = SlurmValue(line, "UsageRaw/Norm/Efctv");
    WEFT_ASSIGN_OR_RETURN(
        record.used,
        WithContext("the usage of account " + record.account,
                    ReadConsumption(line, figures.substr(0, figures.find('/')), foreign)));
    if (record.user.empty()) accounts[record.account] = records.size();
    parts.emplace_back(record.user.empty()
                           ? absl::AsciiStrToLower(WithoutId(SlurmValue(line, "ParentAccount")))
                           : record.account,
                       record.used);
    records.push_back(std::move(record));
  }
  for (const auto& [parent, used] : parts) {
    if (const auto above = accounts.find(parent); above != accounts.end())
      SubtractConsumption(records[above->second].used, used);
  }
  return records;
}

}  // namespace

absl::Status ReadSlurmUsage(ImportRun& run) {
  constexpr size_t kLargestOutput = size_t{2} << 30U;
  WEFT_ASSIGN_OR_RETURN(
      const std::string output,
      run.slurm.Run({"scontrol", "-o", "show", "assoc_mgr", "flags=assoc,qos"}, kLargestOutput));
  std::set<std::string> foreign;
  WEFT_ASSIGN_OR_RETURN(std::vector<UsageRecord> records, ReadAssociationUsage(output, foreign));
  if (records.empty()) return Refused("scontrol show assoc_mgr lists no association");
  for (const Text line : SplitSlurmRecords(output, "QOS")) {
    UsageRecord& record = records.emplace_back(
        UsageRecord{.qos = absl::AsciiStrToLower(WithoutId(SlurmValue(line, "QOS")))});
    WEFT_ASSIGN_OR_RETURN(
        record.used, WithContext("the usage of QOS " + record.qos,
                                 ReadConsumption(line, SlurmValue(line, "UsageRaw"), foreign)));
  }
  std::erase_if(records, [](const UsageRecord& record) { return record.used == Consumption(); });
  if (!foreign.empty())
    run.Omit("the usage of ", absl::StrJoin(foreign, ", "), ", which Weft does not count");
  const int64_t associations = std::ranges::count(records, std::string(), &UsageRecord::qos);
  PrintImported("Usage", "of ", Plural(associations, "association"), " and ",
                std::ssize(records) - associations, " QOS");
  run.next.usage.records = std::move(records);
  return absl::OkStatus();
}

}  // namespace weft
