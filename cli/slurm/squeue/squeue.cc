#include <unistd.h>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/json_views.h"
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
  bool json = false;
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
  const auto name_of = [](const NodeView& view) -> const std::string& { return view.node.name; };
  for (const std::string& name : names) {
    if (!std::ranges::binary_search(cluster.nodes, name, HostLess, name_of))
      return Invalid("Invalid node name ", name);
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
      Implied("local federation sibling array-unique only-job-state", 0),

      {"reservation", 'R', "NAMES", "Only jobs of these reservations",
       SetList(filter.reservations)},
      {"json", 0, "", "Print JSON, with the names that Slurm gives the fields",
       SetFlag(request.json)},
      Unsupported("yaml", 0, "", "use --json"),
  };
  MarkPartly(
      options,
      {{"name",
        "names must match in letter case, and with --steps it matches job names, not step names"},
       {"nodelist", "it takes a NodeName or localhost, but no NodeHostname"},
       {"format", "the fields that --help does not list are refused"},
       {"Format", "the fields that --help does not list are refused"},
       {"json", kJsonLimit}});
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
  query.estimates = request.json || request.sort.find_first_of("SeY") != std::string::npos ||
                    std::ranges::any_of(format.columns, [&fields](const Column& column) {
                      return absl::StrContains("SeY", fields[column.field].letter);
                    });
}

std::deque<JobView> SplitArrays(std::deque<JobView> jobs) {
  std::deque<JobView> tasks;
  for (JobView& view : jobs) {
    const IndexSet indexes = std::exchange(view.job.array_tasks, {});
    if (indexes.empty()) tasks.push_back(view);
    indexes.ForEach([&](uint32_t index) {
      tasks.push_back(view);
      tasks.back().job.array_tasks = IndexSet::Of(index);
    });
  }
  return tasks;
}

int Show(Client& client, const SqueueRequest& request, const TableFormat& format,
         const std::vector<FieldName>& fields) {
  auto listing = client.ListJobs(request.query);
  if (listing.ok() && request.query.filter.jobs.size() == 1 && !listing->ids_known)
    listing = Invalid("Invalid job id specified");
  if (!listing.ok()) {
    SayPlain(absl::StrCat("slurm_load_jobs error: ", listing.status().message()));
    return 1;
  }
  if (listing->jobs.empty() && !request.query.filter.nodes.empty()) {
    if (const absl::Status known = CheckNodesExist(client, request.query.filter.nodes); !known.ok())
      return Fail(known);
  }
  if (request.matches_nothing) listing->jobs.clear();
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
  if (request.json) {
    Words records;
    for (const size_t row : *order)
      records.push_back(request.steps ? StepJson(steps[row])
                                      : JobJson(listing->jobs[row], listing->header));
    PrintJsonList(request.steps ? "steps" : "jobs", records);
    return 0;
  }
  if (request.header && (request.long_form || request.interval > 0))
    PrintLine(ShowDate(listing->header.now));
  if (request.header && !request.clusters.empty()) PrintLine("CLUSTER: ", listing->header.name);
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
