#include "cli/slurm/sreport/sreport_request.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/options/values.h"

namespace weft {
namespace {

using Kind = SreportRequest::Kind;

constexpr auto kUnits = std::to_array<TimeUnit>({
    kMinutesUnit,
    {"Seconds", "Seconds", 1, false},
    {"Hours", "Hours", 3600, false},
    {"Percent", "Percentage of Total", 0, true},
    {"SecPer", "Seconds/Percentage of Total", 1, true},
    {"MinPer", "Minutes/Percentage of Total", 60, true},
    {"HourPer", "Hours/Percentage of Total", 3600, true},
});

struct ReportName {
  Text subject;
  Text name;
  Kind kind;
};

// An abbreviation stands for the first name that it fits.
constexpr auto kReports = std::to_array<ReportName>({
    {"cluster", "Utilization", Kind::kUtilization},
    {"cluster", "AccountUtilizationByUser", Kind::kAccountByUser},
    {"cluster", "AccountUtilizationByQOS", Kind::kAccountByQos},
    {"cluster", "UserUtilizationByAccount", Kind::kUserByAccount},
    {"cluster", "UserUtilizationByWCKey", Kind::kUserByWcKey},
    {"cluster", "WCKeyUtilizationByUser", Kind::kWcKeyByUser},
    {"user", "TopUsage", Kind::kTop},
    {"job", "SizesByAccount", Kind::kSizesByAccount},
    {"job", "SizesByAccountAndWckey", Kind::kSizesByAccountAndWcKey},
    {"job", "SizesByWckey", Kind::kSizesByWcKey},
    {"reservation", "Utilization", Kind::kReservations},
});

absl::Status SetSizeBounds(Text value, std::vector<uint32_t>& bounds) {
  bounds.clear();
  for (const std::string& item : SplitList(value)) {
    WEFT_ASSIGN_OR_RETURN(const uint32_t bound,
                          ParseCount(item, bounds.empty() ? 1 : bounds.back() + 1));
    bounds.push_back(bound);
  }
  return absl::OkStatus();
}

absl::Status ReadCondition(Text key, Text value, SreportRequest& request) {
  request.has_start |= Abbreviates(key, "Start");
  if (Abbreviates(key, "Start") || Abbreviates(key, "End"))
    return SetText(Abbreviates(key, "End") ? request.end : request.start)(value);
  if (Abbreviates(key, "Format")) return SetText(request.style.format)(value);
  if (Abbreviates(key, "Clusters")) return SetList(request.clusters)(value);
  if (request.kind == Kind::kReservations)
    return Abbreviates(key, "Names")
               ? SetList(request.reservations)(value)
               : Invalid("Unknown condition for this report: ", Printable(key));
  if (request.IsOfSizes()) {
    if (Abbreviates(key, "Grouping", 2)) return SetSizeBounds(value, request.size_bounds);
    if (Abbreviates(key, "PrintJobCount", 2)) return SetFlag(request.counts_jobs)("");
    if (Abbreviates(key, "FlatView", 2)) return SetFlag(request.flat)("");
    if (Abbreviates(key, "Partitions", 2)) return SetList(request.partitions)(value);
  }
  if ((request.IsOfSizes() || request.IsOfWcKeys()) && Abbreviates(key, "WCKeys"))
    return SetList(request.wckeys)(value);
  if (request.kind != Kind::kUtilization) {
    if (Abbreviates(key, "Accounts"))
      return SetList(request.accounts)(absl::AsciiStrToLower(value));
    if (Abbreviates(key, "Users")) return SetList(request.users)(value);
  }
  if (request.kind == Kind::kAccountByQos && Abbreviates(key, "QOS"))
    return SetList(request.qos)(absl::AsciiStrToLower(value));
  if ((request.kind == Kind::kAccountByUser || request.kind == Kind::kAccountByQos) &&
      Abbreviates(key, "Tree", 2))
    return SetFlag(request.as_tree)("");
  if (request.kind == Kind::kTop && Abbreviates(key, "TopCount", 2))
    return SetCount(request.top_count)(value);
  if (request.kind == Kind::kTop && Abbreviates(key, "Group")) return SetFlag(request.grouped)("");
  return Invalid("Unknown condition for this report: ", Printable(key));
}

}  // namespace

absl::Status SetTimeUnit(Text word, SreportRequest& request) {
  const auto* unit = std::ranges::find_if(
      kUnits, [word](const TimeUnit& each) { return Abbreviates(word, each.word); });
  if (unit == kUnits.end())
    return Invalid(Quoted(word),
                   " is not Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer");
  request.unit = *unit;
  return absl::OkStatus();
}

absl::Status ReadReportWords(const Words& words, SreportRequest& request) {
  const auto* report = std::ranges::find_if(kReports, [&words](const ReportName& each) {
    return words.size() >= 2 && Abbreviates(words[0], each.subject) &&
           Abbreviates(words[1], each.name);
  });
  if (report == kReports.end())
    return Invalid("the reports are: ",
                   absl::StrJoin(kReports, ", ", [](std::string* out, const ReportName& each) {
                     absl::StrAppend(out, each.subject, " ", each.name);
                   }));
  request.kind = report->kind;
  for (const std::string& word : std::span(words).subspan(2)) {
    const std::pair<Text, Text> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    WEFT_RETURN_IF_ERROR(
        WithContext(Printable(word), ReadCondition(parts.first, parts.second, request)));
  }
  return absl::OkStatus();
}

}  // namespace weft
