#include <unistd.h>

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/job_text.h"
#include "cli/format/json_views.h"
#include "cli/format/output_filter.h"
#include "cli/format/report.h"
#include "cli/json/document.h"
#include "cli/json/jobs.h"
#include "cli/options/filters.h"
#include "cli/options/partly.h"
#include "cli/slurm/sacct/fields.h"
#include "cli/slurm/sacct/selection.h"
#include "codec/controller.h"
#include "os/process.h"
#include "os/users.h"

namespace weft {
namespace {

constexpr Text kDefaultFormat = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
constexpr Text kLongFormat =
    "JobID,JobIDRaw,JobName,Partition,MaxRSS,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,"
    "ReqTRES,AllocTRES";
constexpr Text kFullLongFormat =
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,"
    "MaxRSSNode,MaxRSSTask,"
    "AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,"
    "AllocCPUS,Elapsed,"
    "State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,"
    "MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"
    "AveDiskWrite,ReqTRES,"
    "AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,"
    "TRESUsageInMinNode,"
    "TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,"
    "TRESUsageOutAve,"
    "TRESUsageOutTot";

struct SacctRequest {
  JobQuery query{.lookback = Lookback::kHistory};
  bool matches_nothing = false;
  std::vector<std::string> named;  // As JOB or JOB.STEP.
  std::vector<std::string> clusters;
  ReportStyle style;
  char unit = 0;
  bool all_users = false;
  JsonStyle json;
  Selection selection;
  bool each_task = false;
  bool shows_scripts = false;
  bool shows_variables = false;
  bool expands_patterns = false;
  std::optional<bool> whole_het_jobs;
  bool with_steps = true;
  bool convert_sizes = true;
  bool truncate = false;
};

absl::Status AddJobsAndSteps(Text value, SacctRequest& request) {
  for (const std::string& item : SplitJobRefs(value)) {
    const std::string job = item.substr(0, item.find('.'));
    WEFT_RETURN_IF_ERROR(ParseJobRef(job).status());
    request.query.filter.jobs.push_back(job);
    request.named.push_back(item);
  }
  return request.query.filter.jobs.empty() ? Invalid("it names no job") : absl::OkStatus();
}

absl::Status SetGroups(Text value, std::vector<Gid>& groups) {
  for (const std::string& name : SplitList(value)) {
    WEFT_ASSIGN_OR_RETURN(groups.emplace_back(), ParseGroup(name));
  }
  return absl::OkStatus();
}

// If both -a and -u are given, the later one wins.
absl::Status AddUsers(Text value, SacctRequest& request) {
  std::vector<Uid>& users = request.query.filter.users;
  request.all_users = value == "-1";
  if (!request.all_users) return Accumulating(users, SetUsers(users))(value);
  users.clear();
  return absl::OkStatus();
}

absl::Status SetUnit(Text value, char& unit) {
  unit = value.size() == 1 ? absl::ascii_toupper(static_cast<unsigned char>(value[0])) : '?';
  return absl::StrContains("KMGTP", unit) ? absl::OkStatus()
                                          : Invalid(Quoted(value), " is not K, M, G, T or P");
}

void AddOptions(Options& options, SacctRequest& request) {
  JobQuery& query = request.query;
  JobFilter& filter = query.filter;
  const auto add_format = [&request](Text fields) {
    absl::StrAppend(&request.style.format, fields, ",");
    return absl::OkStatus();
  };
  const auto add_to = [](Words& list) { return Accumulating(list, SetList(list)); };
  options = {
      {"jobs", 'j', "JOB[.STEP],...", "These jobs, however old",
       [&](Text v) { return AddJobsAndSteps(v, request); }},
      {"starttime", 'S', "TIME",
       "Jobs that were pending or running after this time (default: midnight)",
       [&](Text v) { return Assign(ReadTime(v, Outlook::kPast), query.since); }},
      {"endtime", 'E', "TIME", "Jobs that were pending or running before this time",
       [&](Text v) { return Assign(ReadTime(v, Outlook::kPast), query.until); }},
      {"state", 's', "STATES", "Jobs that were in these states between -S and -E",
       Accumulating(filter.states, SetStates(filter.states, request.matches_nothing))},
      {"user uid", 'u', "USERS", "These users' jobs, rather than your own; -1 is everyone's",
       [&](Text v) { return AddUsers(v, request); }},
      {"allusers", 'a', "", "Everyone's", [&](Text) { return AddUsers("-1", request); }},
      {"group gid", 'g', "GROUPS", "Only these groups",
       [&](Text v) { return SetGroups(v, filter.groups); }},
      {"accounts", 'A', "NAMES", "Only these accounts", add_to(filter.accounts)},
      {"partition", 'r', "NAMES", "Only these partitions", add_to(filter.partitions)},
      {"qos", 'q', "NAMES", "Only these qualities of service", add_to(filter.qos)},
      {"wckeys", 'W', "KEYS", "Only these workload keys", add_to(filter.wckeys)},
      {"name", 0, "NAMES", "Only jobs with these names", add_to(filter.names)},
      {"nodelist", 'N', "HOSTS", "Only jobs that ran on these nodes", SetText(filter.nodes)},
      {"allocations", 'X', "", "Leave out the steps", SetFlag(request.with_steps, false)},
      {"duplicates", 'D', "", "Include the earlier attempts of requeued jobs",
       SetFlag(query.earlier_runs)},
      {"truncate", 'T', "", "Count only the time between -S and -E", SetFlag(request.truncate)},
      {"brief", 'b', "", "Only JobID, State and ExitCode",
       [add_format](Text) { return add_format("JobID,State,ExitCode"); }},
      {"long", 'l', "", "More columns",
       [add_format](Text) {
         return add_format(ConfiguredInterface().has_full_usage_columns ? kFullLongFormat
                                                                        : kLongFormat);
       }},
      HelpFormatOption([] { return NamesOf(UsageFields()); }),
      {"units", 0, "K|M|G|T|P", "Show sizes in this unit",
       [&](Text v) { return SetUnit(v, request.unit); }},
      {"noconvert", 0, "", "Show sizes in MiB, unless --units is given",
       SetFlag(request.convert_sizes, false)},
      ClustersOption(request.clusters),
      Implied("allclusters local federation", 'L'),
      Unsupported("completion", 'c', "", "Slurm job completion is disabled: there is no such log"),
      {"batch-script", 'B', "", "Print the scripts of the jobs of -j",
       SetFlag(request.shows_scripts)},
      {"env-vars", 0, "", "Print the variables that they were submitted with",
       SetFlag(request.shows_variables)},
      {"array", 0, "", "One row for each waiting task of an array", SetFlag(request.each_task)},
      {"expand-patterns", 0, "", "Fill in %j and the like in StdIn, StdOut and StdErr",
       SetFlag(request.expands_patterns)},
      {"whole-hetjob", 0, "[yes|no]",
       "Whether one component of a heterogeneous job brings in the others",
       [&](Text v) { return Assign(ParseYesNo(v.empty() ? "yes" : v), request.whole_het_jobs); }},
      Unsupported("file", 'f', "FILE", "there is no completion log"),
      Implied("use-local-uid", 0),
      VerboseOption(),
  };
  std::ranges::move(SelectionOptions(request.selection), std::back_inserter(options));
  AddJsonOptions(options, request.json);
  AddReportOptions(options, request.style);
  MarkPartly(options,
             {{"state",
               "states of ended jobs are sought from -S, or midnight, until now, where Slurm looks "
               "at a single moment; with -j and no time, only the present state counts"},
              {"starttime", "held jobs and others that are not yet eligible are listed too"},
              {"name", "names must match in letter case"},
              {"partition", "names must match in letter case"},
              {"long", "under SlurmCompatibility=22.05 it has fewer columns"},
              {"format",
               "the fields for energy, clock frequencies and labels are blank, and so are "
               "ReservationId and WCKeyID, since reservations and WCKeys have only names"}});
  AddHelp(options,
          {"[OPTION]...",
           "Lists jobs, past and present, with what they used. By default, your own jobs since "
           "midnight.",
           [] { return DescribeFields(NamesOf(UsageFields())); }},
          'h');
}

absl::Status CompleteQuery(SacctRequest& request) {
  JobQuery& query = request.query;
  JobFilter& filter = query.filter;
  AddLowerCase(filter.accounts);
  AddLowerCase(filter.qos);
  request.matches_nothing &= filter.states.empty();
  if (filter.jobs.empty() && !request.all_users && filter.users.empty() && getuid() != 0)
    filter.users = {Uid(getuid())};
  return SettleWindow(query);
}

void Truncate(const JobQuery& query, UsageRow& row) {
  if (row.start == kNoTime) return;
  const Time until = query.until == kNoTime ? row.header->now : query.until;
  row.start = std::clamp(row.start, query.since, std::max(until, query.since));
  row.end = std::max(row.start, row.end == kNoTime ? until : std::min(row.end, until));
  row.elapsed = std::min(row.elapsed, row.end - row.start);
}

absl::Status ApplySelection(Client& client, const SacctRequest& request, JobListing& listing) {
  const Words& named = request.query.filter.jobs;
  std::erase_if(listing.jobs, [&](const JobView& view) {
    const bool is_unnamed_component = request.whole_het_jobs == false && view.job.IsHet() &&
                                      !named.empty() &&
                                      std::ranges::count(named, absl::StrCat(view.job.id.value())) +
                                              std::ranges::count(named, view.job.Label()) ==
                                          0;
    return request.matches_nothing || is_unnamed_component || !request.selection.Selects(view);
  });
  if (request.each_task) listing.jobs = SplitArrays(std::move(listing.jobs));
  if (request.whole_het_jobs != true) return absl::OkStatus();
  JobQuery whole{.lookback = Lookback::kHistory,
                 .earlier_runs = request.query.earlier_runs,
                 .ended_steps = request.with_steps};
  std::set<JobId> leaders;
  for (const JobView& view : listing.jobs) {
    if (view.job.IsHet() && leaders.insert(view.job.spec->het.leader).second)
      whole.filter.jobs.push_back(absl::StrCat(view.job.spec->het.leader.value()));
  }
  if (leaders.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(JobListing components, client.ListJobs(whole));
  std::erase_if(listing.jobs, [](const JobView& view) { return view.job.IsHet(); });
  std::ranges::move(components.jobs, std::back_inserter(listing.jobs));
  return absl::OkStatus();
}

// For --batch-script and --env-vars. The tasks of an array have one script.
absl::Status PrintPayloads(Client& client, const SacctRequest& request, const JobListing& listing) {
  if (request.shows_scripts && request.shows_variables)
    return Invalid("--batch-script and --env-vars are mutually exclusive");
  if (request.named.empty()) return Invalid("--batch-script and --env-vars need --jobs");
  std::set<JobId> seen;
  for (const JobView& view : listing.jobs) {
    const JobRef job{view.job.SubmissionId()};
    if (!seen.insert(job.id).second) continue;
    std::string text = "NONE\n";
    if (view.job.spec->HasScript() && request.shows_scripts) {
      WEFT_ASSIGN_OR_RETURN(text, client.GetScript(job));
    } else if (view.job.spec->HasScript()) {
      WEFT_ASSIGN_OR_RETURN(const v1::Environment environment,
                            client.Call(methods::kGetEnvironment, Encode(job), Repeat::kSafe));
      text = absl::StrJoin(environment.variables(), "\n") + "\n";
    }
    if (request.style.header)
      PrintLine(request.shows_scripts ? "Batch Script for " : "Environment used for ",
                view.job.Label(), request.shows_scripts ? "\n" : " (must be batch to display)\n",
                std::string(80, '-'));
    OutputFilter filter = OutputFilter::ForStandardOutput(OutputFilter::Keep::kLines);
    Print(filter.Add(text));
    Print(filter.Finish());
  }
  return absl::OkStatus();
}

void PrintAsJson(const JsonStyle& style, const ClusterHeader& header,
                 const std::vector<JsonPastJob>& jobs) {
  if (!style.IsFlat(header.interface())) return style.Print(header.name, "jobs", jobs);
  Words records;
  for (const JsonPastJob& job : jobs) records.push_back(AccountingJson(job.rows));
  PrintJsonList("jobs", records);
}

absl::Status Show(SacctRequest& request) {
  const std::string format = GetVariable("SACCT_FORMAT").value_or(std::string(kDefaultFormat));
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(request.style, format, NamesOf(UsageFields())));
  request.query.ended_steps = request.with_steps;
  WEFT_RETURN_IF_ERROR(CompleteQuery(request));
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  WEFT_ASSIGN_OR_RETURN(JobListing listing, client.ListJobs(request.query));
  WEFT_RETURN_IF_ERROR(ApplySelection(client, request, listing));
  std::ranges::sort(listing.jobs, {}, [](const JobView& view) {
    return std::pair(JobRank(view.job), view.job.restarts);
  });

  if (request.shows_scripts || request.shows_variables)
    return PrintPayloads(client, request, listing);
  if (!request.json.is_wanted) printer.PrintHeader();
  std::vector<JsonPastJob> records;
  for (const JobView& view : listing.jobs) {
    std::vector<UsageRow> rows = UsageRows(view, listing.header);

    rows.front().is_one_task = request.each_task && view.job.IsArray();
    std::erase_if(rows, [&request](const UsageRow& row) {
      return !row.step.empty() && (!request.with_steps || !NamesStep(request.named, row));
    });
    for (UsageRow& row : rows) {
      row.unit = request.unit == 0 && !request.convert_sizes ? 'M' : request.unit;
      row.expands_patterns =
          request.expands_patterns || listing.header.interface().always_expands_patterns;
      if (request.truncate) Truncate(request.query, row);
      // JOB.STEP prints only the step's row, unless -X asked for the job's row instead.
      if (!request.json.is_wanted && (!request.with_steps || NamesStep(request.named, row)))
        printer.PrintRow([&row](size_t field) { return UsageFields()[field].get(row); });
    }
    if (request.json.is_wanted) records.push_back({std::move(rows)});
  }
  if (request.json.is_wanted) PrintAsJson(request.json, listing.header, records);
  return absl::OkStatus();
}

}  // namespace

int Sacct(const Words& words) {
  SacctRequest request;
  Options options;
  AddOptions(options, request);
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SACCT_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(Show(request));
}

}  // namespace weft
