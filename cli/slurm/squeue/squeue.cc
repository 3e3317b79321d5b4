#include <unistd.h>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/json_views.h"
#include "cli/format/node_text.h"
#include "cli/json/document.h"
#include "cli/json/jobs.h"
#include "cli/options/filters.h"
#include "cli/options/partly.h"
#include "cli/options/values.h"
#include "cli/slurm/squeue/fields.h"
#include "cli/slurm/squeue/steps.h"
#include "os/process.h"

namespace weft {
namespace {

struct SqueueRequest {
  JobQuery query;
  bool matches_nothing = false;
  std::vector<std::string> clusters;
  std::string letter_format;
  std::string named_format;
  std::string sort;
  uint32_t interval = 0;
  std::optional<std::vector<std::string>> steps;  // As JOB or JOB.STEP.
  bool all = false;
  JsonStyle json;
  bool others_only = false;
  bool each_partition = false;
  bool header = true;
  bool long_form = false;
  bool start = false;
  bool each_task = false;
  bool convert_sizes = true;
};

// If both -o and -O are given, the later one wins.
Action SetFormat(std::string& format, std::string& other) {
  return [&](Text value) {
    other.clear();
    return SetText(format)(value);
  };
}

absl::Status SetNodes(Text value, std::string& nodes) {
  WEFT_ASSIGN_OR_RETURN(Words names, ExpandHostList(value));
  std::ranges::replace(names, std::string("localhost"), ShortHostName());
  nodes = FoldHostList(names);
  return absl::OkStatus();
}

// A mistyped name must not look like a node without jobs.
absl::Status CheckNodesExist(Client& client, const std::string& nodes) {
  WEFT_ASSIGN_OR_RETURN(const Words names, ExpandHostList(nodes));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  if (cluster.nodes.empty()) return absl::OkStatus();  // PrivateData hides them.
  for (const std::string& name : names) {
    if (FindNode(cluster, name) == nullptr) return Invalid("Invalid node name ", name);
  }
  return absl::OkStatus();
}

void AddOptions(Options& options, SqueueRequest& request) {
  JobFilter& filter = request.query.filter;
  options = {
      {"jobs job", 'j', "[IDS]", "Only these jobs, arrays or tasks", AddJobs(filter.jobs)},
      {"user users", 'u', "USERS", "Only these users' jobs", SetUsers(filter.users), "USERS"},
      {"me", 0, "", "Only your own jobs",
       [&](Text) { return SetUsers(filter.users)(absl::StrCat(getuid())); }},
      {"notme", 0, "", "Only other users' jobs", SetFlag(request.others_only)},
      {"priority", 'P', "", "One row for each partition that a waiting job may run in",
       SetFlag(request.each_partition), "PRIORITY"},
      {"states", 't', "STATES", "Only these states, or all; ended jobs show for MinJobAge",
       SetStates(filter.states, request.matches_nothing), "STATES"},
      {"partition partitions", 'p', "NAMES", "Only these partitions", SetList(filter.partitions),
       "PARTITION"},
      {"name", 'n', "NAMES", "Only jobs with these names", SetList(filter.names), "NAMES"},
      {"account accounts", 'A', "NAMES", "Only these accounts", SetList(filter.accounts),
       "ACCOUNT"},
      {"qos", 'q', "NAMES", "Only these qualities of service", SetList(filter.qos), "QOS"},
      {"licenses", 'L', "NAMES", "Only jobs that use these licences", SetList(filter.licenses),
       "LICENSES"},
      {"nodelist nodes", 'w', "HOSTS", "Only jobs on these nodes; localhost is this host",
       [&](Text v) { return SetNodes(v, filter.nodes); }},
      {"all", 'a', "", "Include hidden partitions", SetFlag(request.all), "ALL"},
      {"hide", 0, "", "Leave out hidden partitions", SetFlag(request.all, false)},
      {"array", 'r', "", "One row for each waiting task of an array", SetFlag(request.each_task),
       "ARRAY"},
      {"steps", 's', "[STEPS]", "List running steps instead, with %i %j %u %P %A %C %M %N %S %T",
       [&](Text v) { return AddJobs(request.steps.emplace())(v); }},
      {"start", 0, "", "Show when waiting jobs are expected to start", SetFlag(request.start)},
      {"long", 'l', "", "Show the date and time limits too", SetFlag(request.long_form)},
      {"format", 'o', "FORMAT", "Columns as %[.][WIDTH]LETTER; a dot aligns right ($SQUEUE_FORMAT)",
       SetFormat(request.letter_format, request.named_format)},
      {"Format", 'O', "FIELDS", "Columns as NAME[:[.][WIDTH][SUFFIX]],... ($SQUEUE_FORMAT2)",
       SetFormat(request.named_format, request.letter_format)},
      {"sort", 'S', "LETTERS", "The sort order, as in P,-p", SetText(request.sort), "SORT"},
      {"noheader", 'h', "", "Leave out the heading", SetFlag(request.header, false)},
      {"noconvert", 0, "", "Show sizes in MiB", SetFlag(request.convert_sizes, false)},
      {"iterate", 'i', "SECONDS", "Repeat at this interval", SetCount(request.interval)},
      ClustersOption(request.clusters),
      Implied("local federation sibling array-unique only-job-state expand-patterns", 0),

      {"reservation", 'R', "NAMES", "Only jobs of these reservations",
       SetList(filter.reservations)},
      VerboseOption(),
      HelpFormatOption("helpformat", NamesOf(QueueFields()), true),
      HelpFormatOption("helpFormat", NamesOf(QueueFields()), false),
  };
  AddJsonOptions(options, request.json);
  MarkPartly(
      options,
      {{"name",
        "names must match in letter case, and with --steps it matches job names, not step names"},
       {"nodelist", "it takes a NodeName or localhost, but no NodeHostname"},
       {"Format",
        "the fields for federations, burst buffers, boards and labels are always empty"}});
  AddHelp(options, {"[OPTION]...", "Lists pending and running jobs.",
                    [] { return DescribeFields(NamesOf(QueueFields())); }});
}

absl::StatusOr<TableFormat> ChooseFormat(const SqueueRequest& request,
                                         const std::vector<FieldName>& fields) {
  if (!request.named_format.empty()) return ParseNamedFormat(request.named_format, fields);
  // The variables replace only the default format, and give way to an option that implies another.
  if (request.letter_format.empty() && !request.long_form && !request.start && !request.steps) {
    if (const std::string letters = GetVariable("SQUEUE_FORMAT").value_or(""); !letters.empty())
      return ParseLetterFormat(letters, fields);
    if (const std::string names = GetVariable("SQUEUE_FORMAT2").value_or(""); !names.empty())
      return ParseNamedFormat(names, fields);
  }
  Text format = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
  if (request.long_form) format = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
  if (request.start) format = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
  if (request.steps) format = kStepFormat;
  return ParseLetterFormat(request.letter_format.empty() ? format : request.letter_format, fields);
}

void CompleteQuery(SqueueRequest& request, const TableFormat& format,
                   const std::vector<FieldName>& fields) {
  JobQuery& query = request.query;
  std::vector<JobState>& states = query.filter.states;
  // History is searched only with --states. Otherwise a job that ended long ago must be unknown,
  // because some tools take that error to mean that the job has finished.
  if (!states.empty() && !query.filter.jobs.empty()) query.lookback = Lookback::kHistory;
  if (states.empty() && request.start) states = {JobState::kPending};
  if (states.empty())
    states = {JobState::kPending, JobState::kRunning, JobState::kSuspended, JobState::kCompleting};
  AddLowerCase(query.filter.accounts);
  AddLowerCase(query.filter.qos);
  if (request.sort.empty()) request.sort = request.steps ? "P" : request.start ? "S" : "P,t,-Q";
  request.sort += ",i";
  query.skip_hidden = !request.all && query.filter.partitions.empty() && query.filter.jobs.empty();
  query.priority_factors = request.each_partition;
  query.estimates = request.json.is_wanted ||
                    request.sort.find_first_of("SeY") != std::string::npos ||
                    std::ranges::any_of(format.columns, [&fields](const Column& column) {
                      return absl::StrContains("SeY", fields[column.field].letter);
                    });
}

std::deque<JobView> SplitPartitions(const std::deque<JobView>& jobs) {
  std::deque<JobView> rows;
  for (const JobView& view : jobs) {
    if (view.job.attempt || view.job.request->partitions.size() < 2) {
      rows.push_back(view);
      continue;
    }
    for (const std::string& partition : view.job.request->partitions) {
      JobView& row = rows.emplace_back(view);
      auto request = std::make_shared<ResourceRequest>(*view.job.request);
      request->partitions = {partition};
      row.job.request = std::move(request);
      const auto own = std::ranges::find(view.priorities, partition, &PriorityView::partition);
      if (own != view.priorities.end()) row.priority = own->priority;
    }
  }
  return rows;
}

absl::Status PrintQueueAsJson(Client& client, const SqueueRequest& request,
                              const JobListing& listing, const std::vector<UsageRow>& steps,
                              const std::vector<size_t>& order) {
  const Text key = request.steps ? "steps" : "jobs";
  if (request.json.IsFlat(listing.header.interface())) {
    Words records;
    for (const size_t row : order)
      records.push_back(request.steps ? StepJson(steps[row])
                                      : JobJson(listing.jobs[row], listing.header));
    PrintJsonList(key, records);
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  std::vector<JsonJob> job_records;
  std::vector<JsonStep> step_records;
  for (const size_t row : order)
    request.steps ? step_records.push_back({&steps[row]})
                  : job_records.push_back({&listing.jobs[row], &listing.header, &cluster});
  JsonDocument document = request.json.Begin(listing.header.name);
  request.steps ? document.Add(key, step_records) : document.Add(key, job_records);
  document.AddTimesOf(key, listing.header.now);
  request.json.Print(std::move(document));
  return absl::OkStatus();
}

// Returns nothing once it has said why there is no listing.
std::optional<JobListing> List(Client& client, const SqueueRequest& request,
                               const Client::JobSink* sink) {
  auto listing = client.ListJobs(request.query, sink);
  if (listing.ok() && request.query.filter.jobs.size() == 1 && !listing->ids_known)
    listing = Invalid("Invalid job id specified");
  if (listing.ok()) return *std::move(listing);
  SayPlain(absl::StrCat("slurm_load_jobs error: ", listing.status().message()));
  return std::nullopt;
}

void PrintPreamble(const SqueueRequest& request, const ClusterHeader& header) {
  if (request.header && (request.long_form || request.interval > 0))
    PrintLine(ShowDate(header.now));
  if (request.header && !request.clusters.empty()) PrintLine("CLUSTER: ", header.name);
}

// Whether the table has one line for each job that the controller lists, whatever the others are.
bool IsLineForLine(const SqueueRequest& request, const TableFormat& format) {
  return !request.json.is_wanted && !request.steps && !request.each_partition &&
         !request.each_task && !request.matches_nothing && !request.others_only &&
         request.query.filter.nodes.empty() &&
         std::ranges::none_of(format.columns, &Column::fitted);
}

int ShowAsListed(Client& client, const SqueueRequest& request, const TableFormat& format,
                 const std::vector<FieldName>& fields) {
  absl::StatusOr<SortedLines> lines = SortedLines::Make(format, fields, request.sort);
  if (!lines.ok()) return Fail(lines.status());
  const auto add = [&, getters = QueueFields()](const JobView& view, const ClusterHeader& header) {
    const QueueRow row{view, header, request.convert_sizes, false};
    lines->Add([&](size_t field) { return getters[field].get(row); });
  };
  const Client::JobSink sink{[&lines] { lines->Clear(); }, add};
  const std::optional<JobListing> listing = List(client, request, &sink);
  if (!listing) return 1;
  PrintPreamble(request, listing->header);
  lines->Print(request.header);
  if (request.interval == 0) Exit(0);
  return 0;
}

int Show(Client& client, const SqueueRequest& request, const TableFormat& format,
         const std::vector<FieldName>& fields) {
  if (IsLineForLine(request, format)) return ShowAsListed(client, request, format, fields);
  std::optional<JobListing> listing = List(client, request, nullptr);
  if (!listing) return 1;
  if (listing->jobs.empty() && !request.query.filter.nodes.empty()) {
    if (const absl::Status known = CheckNodesExist(client, request.query.filter.nodes); !known.ok())
      return Fail(known);
  }
  if (request.matches_nothing) listing->jobs.clear();
  if (request.others_only)
    std::erase_if(listing->jobs, [own = Uid(getuid())](const JobView& view) {
      return view.job.spec->owner.uid == own;
    });
  if (request.each_partition) listing->jobs = SplitPartitions(listing->jobs);
  if (request.each_task) listing->jobs = SplitArrays(std::move(listing->jobs));
  const std::vector<UsageRow> steps =
      request.steps ? RunningSteps(*listing, *request.steps) : std::vector<UsageRow>();
  const auto cell = [&](size_t row, size_t field) {
    if (request.steps) return StepFields()[field].get(steps[row]);
    return QueueFields()[field].get(
        {listing->jobs[row], listing->header, request.convert_sizes, request.each_task});
  };
  const auto order =
      SortRows(request.sort, fields, request.steps ? steps.size() : listing->jobs.size(), cell);
  if (!order.ok()) return Fail(order.status());
  if (request.json.is_wanted)
    return ExitStatus(PrintQueueAsJson(client, request, *listing, steps, *order));
  PrintPreamble(request, listing->header);
  PrintTable(format, fields, request.header, *order, cell);
  if (request.interval == 0) Exit(0);  // Exit at once: freeing a long listing is slow.
  return 0;
}

}  // namespace

int Squeue(const Words& words) {
  SqueueRequest request;
  Options options;
  AddOptions(options, request);
  if (const absl::Status status = ApplyVariables(options, "SQUEUE_"); !status.ok())
    return FailUsage(status);
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  // The value of --jobs may be left out, so in `-j 12` it comes as an operand.
  std::vector<std::string>& jobs = request.query.filter.jobs;
  for (const std::string& operand : *operands)
    AddJobs(request.steps ? *request.steps : jobs)(operand).IgnoreError();
  for (const std::string& step : request.steps.value_or(Words()))
    jobs.push_back(step.substr(0, step.find('.')));

  const std::vector<FieldName> fields =
      request.steps ? NamesOf(StepFields()) : NamesOf(QueueFields());
  const auto format = ChooseFormat(request, fields);
  if (!format.ok()) return Fail(format.status());
  CompleteQuery(request, *format, fields);
  Client client;
  if (const absl::Status status = client.CheckCluster(request.clusters); !status.ok())
    return Fail(status);
  return Iterate(request.interval, [&] { return Show(client, request, *format, fields); });
}

}  // namespace weft
