#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/options/values.h"

namespace weft {
namespace {

struct SprioRequest {
  JobQuery query{.filter = {.states = {JobState::kPending}}, .priority_factors = true};
  Words clusters;
  std::string format;
  std::string sort = "i";
  bool header = true;
  bool long_form = false;
  bool normalised = false;
  bool weights = false;
};

// A job in one partition. If `job` is null, the row shows the weights themselves.
struct Row {
  const Job* job;
  const PriorityView* view;
  const PriorityParts& weights;
  Text cluster;
};

using P = const Row&;

Cell Rounded(double value) { return {absl::StrFormat("%.0f", value), std::llround(value)}; }

template <double PriorityParts::* kPart>
Cell Weighted(P r) {
  return Rounded(r.weights.*kPart * (r.job == nullptr ? 1 : r.view->factors.*kPart));
}

template <double PriorityParts::* kPart>
Cell Normalised(P r) {
  if (r.job == nullptr) return Weighted<kPart>(r);
  return {absl::StrFormat("%.7f", r.view->factors.*kPart),
          std::llround(r.view->factors.*kPart * 1e9)};
}

template <bool kWeighted>
Cell TresParts(P r) {
  return absl::StrJoin(
      r.job == nullptr ? r.weights.tres : r.view->factors.tres, ",",
      [&r](std::string* text, const TresValue& each) {
        const bool whole = kWeighted || r.job == nullptr;
        absl::StrAppendFormat(
            text, "%s=%.*f", each.name, whole ? 0 : 2,
            each.value * (kWeighted && r.job != nullptr ? ValueOf(r.weights.tres, each.name) : 1));
      });
}

// clang-format off
constexpr auto kPriorityFields = std::to_array<Field<Row>>({
    {{'i', "JobID", "JOBID"}, [](P r) { return r.job == nullptr ? Cell("Weights") : Cell(r.job->id.value()); }},
    {{'r', "Partition", "PARTITION"}, [](P r) -> Cell { return r.job == nullptr ? "" : r.view->partition; }},
    {{'u', "User", "USER"}, [](P r) -> Cell { return r.job == nullptr ? "" : r.job->spec->owner.user; }},
    {{'o', "Account", "ACCOUNT"}, [](P r) -> Cell { return r.job == nullptr ? "" : r.job->spec->account; }},
    {{'n', "QOSName", "QOSNAME"}, [](P r) -> Cell { return r.job == nullptr ? "" : r.job->spec->Qos(); }},
    {{'Y', "Priority", "PRIORITY"}, [](P r) { return r.job == nullptr ? Cell("") : Cell(r.view->priority); }},
    {{'y', "NormPriority", "PRIORITY"}, [](P r) { return r.job == nullptr ? Cell("") : Cell(absl::StrFormat("%.8f", r.view->priority / double{UINT32_MAX}), r.view->priority); }},
    {{'S', "Site", "SITE"}, [](P r) -> Cell { return r.job == nullptr ? 1 : r.job->spec->site_factor; }},
    {{'c', "Cluster", "CLUSTER"}, [](P r) -> Cell { return r.cluster; }},
    {{'N', "Nice", "NICE"}, [](P r) { return r.job == nullptr ? Cell("") : Cell(r.job->nice); }},
    {{'A', "Age", "AGE"}, Weighted<&PriorityParts::age>},
    {{'a', "NormAge", "AGE"}, Normalised<&PriorityParts::age>},
    {{'B', "Assoc", "ASSOC"}, Weighted<&PriorityParts::association>},
    {{'b', "NormAssoc", "ASSOC"}, Normalised<&PriorityParts::association>},
    {{'F', "FairShare", "FAIRSHARE"}, Weighted<&PriorityParts::fair_share>},
    {{'f', "NormFairShare", "FAIRSHARE"}, Normalised<&PriorityParts::fair_share>},
    {{'J', "JobSize", "JOBSIZE"}, Weighted<&PriorityParts::size>},
    {{'j', "NormJobSize", "JOBSIZE"}, Normalised<&PriorityParts::size>},
    {{'P', "PartitionFactor", "PARTITION"}, Weighted<&PriorityParts::partition>},
    {{'p', "NormPartition", "PARTITION"}, Normalised<&PriorityParts::partition>},
    {{'Q', "QOS", "QOS"}, Weighted<&PriorityParts::qos>},
    {{'q', "NormQOS", "QOS"}, Normalised<&PriorityParts::qos>},
    {{'T', "TRES", "TRES"}, TresParts<true>},
    {{'t', "NormTRES", "TRES"}, TresParts<false>},
});
// clang-format on

// Shows the factors that have a weight, or with --long all of them.
std::string DefaultFormat(const SprioRequest& request, const PriorityParts& weights,
                          const Interface& interface) {
  const bool has_names = request.long_form && interface.has_later_fields;
  std::string format = absl::StrCat(
      "%.15i %9r", request.long_form || !request.query.filter.users.empty() ? " %.8u" : "",
      has_names ? " %.8o" : "", request.normalised ? " %10y" : " %.10Y %.10S");
  for (const auto& [letter, weight] :
       {std::pair('A', weights.age), std::pair('B', weights.association),
        std::pair('F', weights.fair_share), std::pair('J', weights.size),
        std::pair('P', weights.partition), std::pair('Q', weights.qos)}) {
    if (letter == 'Q' && has_names) format += " %.10n";
    if (weight != 0 || request.long_form)
      absl::StrAppend(&format, request.normalised ? " %10" : " %.10",
                      std::string(1, request.normalised ? absl::ascii_tolower(letter) : letter));
  }
  if (request.long_form && !request.normalised) format += " %.11N";
  if (!weights.tres.empty() || request.long_form) format += request.normalised ? " %20t" : " %.20T";
  return format;
}

absl::Status Show(const SprioRequest& request) {
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  if (!cluster.priority.multifactor)
    return Refused(
        "You are not running a supported priority plugin (priority/basic): jobs are ranked in "
        "order "
        "of submission");
  const PriorityParts& weights = cluster.priority.weights;
  const std::vector<FieldName> fields = NamesOf(kPriorityFields);
  WEFT_ASSIGN_OR_RETURN(
      const TableFormat format,
      ParseLetterFormat(request.format.empty()
                            ? DefaultFormat(request, weights, cluster.header.interface())
                            : request.format,
                        fields));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing,
                        request.weights ? JobListing() : client.ListJobs(request.query));
  std::vector<Row> rows;
  if (request.weights) rows.push_back({nullptr, nullptr, weights, ""});
  const Words& partitions = request.query.filter.partitions;
  for (const JobView& job : listing.jobs) {
    for (const PriorityView& view : job.priorities) {
      if (partitions.empty() || std::ranges::count(partitions, view.partition) > 0)
        rows.push_back({&job.job, &view, weights, cluster.header.name});
    }
  }
  if (rows.empty() && !request.query.filter.jobs.empty())
    return absl::NotFoundError("Unable to find jobs matching user/id(s) specified");
  const auto cell = [&rows](size_t row, size_t field) {
    return kPriorityFields.at(field).get(rows[row]);
  };
  WEFT_ASSIGN_OR_RETURN(const std::vector<size_t> order,
                        SortRows(request.sort, fields, rows.size(), cell));
  PrintTable(format, fields, request.header, order, cell);
  return absl::OkStatus();
}

}  // namespace

int Sprio(const Words& words) {
  SprioRequest request;
  JobFilter& filter = request.query.filter;
  Options options = {
      {"jobs", 'j', "IDS", "Only these jobs", AddJobs(filter.jobs)},
      {"user users", 'u', "USERS", "Only these users' jobs", SetUsers(filter.users)},
      {"partition", 'p', "NAMES", "Only these partitions", SetList(filter.partitions)},
      {"long", 'l', "", "Show the user and every factor", SetFlag(request.long_form)},
      {"norm", 'n', "", "Show the factors before they are weighted", SetFlag(request.normalised)},
      {"weights", 'w', "", "Show the weights instead of jobs", SetFlag(request.weights)},
      {"format", 'o', "FORMAT", "Columns as %[.][WIDTH]LETTER", SetText(request.format), "FORMAT"},
      {"sort", 'S', "LETTERS", "The sort order, as in -Y,i", SetText(request.sort), "SORT"},
      {"noheader", 'h', "", "Leave out the heading", SetFlag(request.header, false)},
      ClustersOption(request.clusters),
      VerboseOption(),
      Implied("local federation sibling", 0),
  };
  AddHelp(options, {"[OPTION]...", "Shows what makes up the priority of each waiting job.",
                    [] { return DescribeFields(NamesOf(kPriorityFields)); }});
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SPRIO_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(Show(request));
}

}  // namespace weft
