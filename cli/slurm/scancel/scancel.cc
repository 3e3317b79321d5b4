#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/options/values.h"
#include "cli/slurm/sacct/fields.h"

namespace weft {
namespace {

struct ScancelRequest {
  JobFilter filter;
  bool matches_nothing = false;
  std::vector<std::string> clusters;
  std::optional<int> signal;
  bool batch = false;
  bool full = false;
  bool interactive = false;
  bool verbose = false;
  bool cron = false;
};

// An empty value, as from an unset variable, must not widen what is cancelled.
Action NotEmpty(Action action) {
  return [action = std::move(action)](Text value) {
    return SplitList(value).empty() ? Invalid("it is empty") : action(value);
  };
}

void AddOptions(Options& options, ScancelRequest& request) {
  JobFilter& filter = request.filter;
  options = {
      {"user", 'u', "USER", "Only this user's jobs", SetUsers(filter.users), "USER"},
      {"me", 0, "", "Only your own jobs",
       [&](Text) { return SetUsers(filter.users)(absl::StrCat(getuid())); }},
      {"state", 't', "STATE", "Only PENDING, RUNNING or SUSPENDED jobs",
       NotEmpty(SetStates(filter.states, request.matches_nothing)), "STATE"},
      {"name jobname", 'n', "NAME", "Only jobs with this name",
       NotEmpty([&](Text v) { return SetText(filter.names.emplace_back())(v); }), "NAME"},
      {"partition", 'p', "NAMES", "Only these partitions", NotEmpty(SetList(filter.partitions)),
       "PARTITION"},
      {"account", 'A', "NAMES", "Only these accounts", NotEmpty(SetList(filter.accounts)),
       "ACCOUNT"},
      {"qos", 'q', "NAMES", "Only these qualities of service", NotEmpty(SetList(filter.qos)),
       "QOS"},
      {"wckey", 0, "KEYS", "Only these workload keys", NotEmpty(SetList(filter.wckeys)), "WCKEY"},
      {"nodelist", 'w', "HOSTS", "Only jobs on these nodes", NotEmpty(SetText(filter.nodes))},
      {"signal", 's', "SIGNAL", "Send this signal to the job's steps instead of cancelling",
       [&](Text v) { return Assign(ParseSignal(v), request.signal); }},
      {"batch", 'b', "", "Send the signal only to the batch shell", SetFlag(request.batch),
       "BATCH"},
      {"full", 'f', "", "Send the signal to every process of the job", SetFlag(request.full),
       "FULL"},
      {"cron", 'c', "", "Also cancel jobs from scrontab, where the site asks for this",
       SetFlag(request.cron), "CRON"},
      {"interactive", 'i', "", "Ask about each job first", SetFlag(request.interactive),
       "INTERACTIVE"},
      {"verbose", 'v', "", "Name each job, and report those that are unknown or have ended",
       SetFlag(request.verbose), "VERBOSE"},
      {"quiet", 'Q', "", "Do not", SetFlag(request.verbose, false)},
      ClustersOption(request.clusters),
      Implied("hurry", 'H'),
      Implied("ctld", 0),
      {"reservation", 'R', "NAMES", "Only jobs of these reservations",
       SetList(filter.reservations)},
      Unsupported("sibling", 0, "CLUSTER", "there is one cluster"),
  };
  AddHelp(options, {"[OPTION]... [JOB[_TASKS][.STEP]]...",
                    "Cancels jobs: their processes get SIGTERM, and SIGKILL after KillWait. All "
                    "the filters given must match."});
}

// The jobs and steps that the filter names, each with its description for the user.
absl::StatusOr<std::vector<std::pair<std::string, std::string>>> ListTargets(Client& client,
                                                                             JobFilter filter) {
  const Words named = filter.jobs;
  for (std::string& job : filter.jobs) job = job.substr(0, job.find('.'));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, client.ListJobs({.filter = filter}));
  std::vector<std::pair<std::string, std::string>> targets;
  for (const JobView& view : listing.jobs) {
    const std::vector<UsageRow> rows = UsageRows(view, listing.header);
    const bool is_whole = NamesStep(named, rows.front());
    for (const UsageRow& row : rows) {
      if (HasEnded(view.job.state) || row.step.empty() != is_whole || !NamesStep(named, row))
        continue;
      const std::string id = absl::StrCat(view.job.Label(), is_whole ? "" : ".", row.step);
      targets.emplace_back(id, absl::StrCat(is_whole ? "job_id=" : "step_id=", id,
                                            " name=", Printable(view.job.spec->name),
                                            " partition=", view.job.Partitions()));
    }
  }
  return targets;
}

// Narrows the filter to the jobs that the user agrees to, and says whether there are any.
absl::StatusOr<bool> ConfirmEach(Client& client, JobFilter& filter) {
  WEFT_ASSIGN_OR_RETURN(const auto targets, ListTargets(client, filter));
  filter.jobs.clear();
  for (const auto& [id, description] : targets) {
    Print(absl::StrCat("Cancel ", description, " [y/n]? "));
    Flush();
    std::string answer;
    if (!std::getline(std::cin, answer)) break;
    if (absl::StartsWithIgnoreCase(answer, "y")) filter.jobs.push_back(id);
  }
  return !filter.jobs.empty();
}

// Sends one request for all the whole jobs, and one for each step label that is named.
absl::StatusOr<std::vector<JobFault>> ControlJobsAndSteps(Client& client,
                                                          const JobControl& control) {
  std::map<std::string, std::vector<std::string>> by_step;
  if (control.filter.jobs.empty()) by_step[""];
  for (const std::string& name : control.filter.jobs) {
    const size_t dot = name.find('.');
    by_step[dot == std::string::npos ? "" : name.substr(dot + 1)].push_back(name.substr(0, dot));
  }
  std::vector<JobFault> faults;
  for (auto& [step, jobs] : by_step) {
    JobControl part = control;
    part.step = step;
    part.filter.jobs = std::move(jobs);
    WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> more, client.ControlJobs(part));
    faults.insert(faults.end(), more.begin(), more.end());
  }
  return faults;
}

absl::StatusOr<int> Cancel(ScancelRequest& request, const Words& operands) {
  for (const std::string& operand : operands) AddJobs(request.filter.jobs)(operand).IgnoreError();
  for (const std::string& job : request.filter.jobs) {
    if (!ParseJobRef(job.substr(0, job.find('.'))).ok() || job.ends_with('.'))
      return Invalid("Invalid job id ", job);
  }
  if (!operands.empty() && request.filter.jobs.empty())
    return Invalid("Invalid job id: it is empty");
  if (request.matches_nothing) return 0;
  if (request.filter == JobFilter()) return Invalid("No job identification provided");
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  if (request.interactive) {
    WEFT_ASSIGN_OR_RETURN(const bool any, ConfirmEach(client, request.filter));
    if (!any) return 0;
  }
  JobControl control{.filter = request.filter,
                     .signal = request.signal.value_or(SIGKILL),
                     .reaches_cron_jobs = request.cron};
  if (control.signal != SIGKILL ||
      (request.signal && request.batch && ConfiguredInterface().kill_to_script_is_signal))
    control.action = JobAction::kSignal;
  if (request.batch || request.full)
    control.scope = request.full ? SignalScope::kEverything : SignalScope::kBatchShell;
  if (request.verbose) {
    WEFT_ASSIGN_OR_RETURN(const auto targets, ListTargets(client, request.filter));
    for (const auto& [id, description] : targets)
      Say(absl::StrCat(control.action == JobAction::kCancel
                           ? "Terminating "
                           : absl::StrCat("Signal ", control.signal, " to "),
                       absl::StrContains(id, '.') ? "step " : "job ", id));
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> faults, ControlJobsAndSteps(client, control));
  int status = 0;
  for (const JobFault& fault : faults) {
    const bool gone =
        fault.kind == FaultKind::kUnknownJob || fault.kind == FaultKind::kAlreadyEnded;
    if (gone && !request.verbose) continue;
    Say(absl::StrCat("error: Kill job error on job id ", fault.job, ": ",
                     fault.kind == FaultKind::kAlreadyEnded
                         ? "Job/step already completing or completed"
                         : fault.message));
    if (!gone) status = 1;
  }
  return status;
}

}  // namespace

int Scancel(const Words& words) {
  ScancelRequest request;
  Options options;
  AddOptions(options, request);
  if (const absl::Status status = ApplyVariables(options, "SCANCEL_"); !status.ok())
    return FailUsage(status);
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  const absl::StatusOr<int> status = Cancel(request, *operands);
  return status.ok() ? *status : Fail(status.status());
}

}  // namespace weft
