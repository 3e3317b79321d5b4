#include "cli/slurm/scontrol/jobs.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "cli/client/allocation.h"
#include "cli/format/job_text.h"
#include "cli/options/values.h"
#include "cli/slurm/squeue/steps.h"
#include "cli/slurm/sstat/measure.h"
#include "os/process.h"

namespace weft {
namespace {

absl::Status MoveOneToTop(Session& session, const JobRef& ref) {
  WEFT_ASSIGN_OR_RETURN(const JobListing named, LookUpJob(session.client, ref.ToString()));
  const auto chosen = std::ranges::find(named.jobs, JobState::kPending,
                                        [](const JobView& view) { return view.job.state; });
  if (chosen == named.jobs.end()) return Refused("Job is no longer pending execution");
  const Job& job = chosen->job;
  if (job.hold != Hold::kNone) return Refused("Job is in held state, pending scheduler release");
  // This changes nothing, and fails for a caller who has no say over the job.
  const auto set_nice = [&session](Words jobs, int64_t nice) {
    return Control(session, {.action = JobAction::kUpdate,
                             .filter = {.jobs = std::move(jobs), .states = {JobState::kPending}},
                             .settings = {{"Nice", absl::StrCat(nice)}}});
  };
  WEFT_RETURN_IF_ERROR(set_nice({job.Label()}, job.nice));
  WEFT_ASSIGN_OR_RETURN(JobListing rivals,
                        session.client.ListJobs({.filter = {.users = {job.spec->owner.uid},
                                                            .states = {JobState::kPending}}}));
  int64_t lead = -1;  // Of the first of them over the job.
  std::map<int32_t, Words> by_nice;
  for (const JobView& view : rivals.jobs) {
    const Job& other = view.job;
    if (other.id == job.id || other.fixed_priority > 0 || other.Partitions() != job.Partitions() ||
        other.spec->account != job.spec->account || other.spec->Qos() != job.spec->Qos())
      continue;
    // Priorities stop at 1, and there the nice values still order the jobs.
    lead = std::max(lead, view.priority == 1 && chosen->priority == 1
                              ? int64_t{job.nice} - other.nice
                              : int64_t{view.priority} - chosen->priority);
    by_nice[other.nice].push_back(
        other.IsArray() ? JobRef{other.array_id, other.array_tasks}.ToString() : other.Label());
  }
  if (lead < 0) return absl::OkStatus();
  for (auto& [nice, jobs] : by_nice)
    WEFT_RETURN_IF_ERROR(set_nice(std::move(jobs), nice + lead + 1));
  return absl::OkStatus();
}

struct LocalProcess {
  const Job* job;
  std::string step;
  v1::Usage::Process process;
};

std::string OwnNodeName() { return GetVariable("SLURMD_NODENAME").value_or(ShortHostName()); }

// The processes that the caller may see of the listing's running steps. A step's tasks come first,
// by rank.
std::vector<LocalProcess> ProcessesOn(const std::string& node, const JobListing& listing,
                                      const Words& wanted) {
  std::vector<LocalProcess> processes;
  for (const UsageRow& row : RunningSteps(listing, wanted)) {
    v1::Usage usage = MeasureOn(node, row).value_or(v1::Usage());
    std::ranges::sort(*usage.mutable_processes(), {}, [](const v1::Usage::Process& process) {
      return std::tuple(!process.has_rank(), process.rank(), process.pid());
    });
    for (const v1::Usage::Process& process : usage.processes())
      processes.push_back({&row.job(), row.step, process});
  }
  return processes;
}

absl::StatusOr<JobListing> JobsOn(Session& session, const std::string& node, Words jobs) {
  return session.client.ListJobs(
      {.filter = {.jobs = std::move(jobs),
                  .states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting},
                  .nodes = node}});
}

// Lists the jobs, or their steps, on the node that `words` name, or else on this one.
absl::Status ListOnNode(Session& session, const Words& words, bool with_steps) {
  if (words.size() > 1) return Invalid("too many arguments: give at most one node");
  const std::string node = words.empty() ? OwnNodeName() : words.front();
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, JobsOn(session, node, {}));
  if (listing.jobs.empty()) return Refused("No job steps exist on this node.");
  PrintLine(with_steps ? "JOBID    STEPID" : "JOBID");
  if (!with_steps) {
    for (const JobView& view : listing.jobs) PrintLine(view.job.id.value());
    return absl::OkStatus();
  }
  for (const UsageRow& row : RunningSteps(listing, {})) {
    if (std::ranges::count(ExpandHostList(row.nodes).value_or(Words()), node) > 0)
      PrintLine(absl::StrFormat("%-8d %s", row.job().id.value(), row.step));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MoveToTop(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(std::vector<JobRef> jobs, ReadJobOperands(words));
  std::ranges::reverse(jobs);  // So that the first comes out on top.
  for (const JobRef& job : jobs) WEFT_RETURN_IF_ERROR(MoveOneToTop(session, job));
  return absl::OkStatus();
}

absl::Status NotifyJob(Session& session, const Words& words) {
  if (words.size() < 2) return Invalid("too few arguments for keyword:notify");
  return Control(session,
                 {.action = JobAction::kNotify,
                  .filter = {.jobs = SplitJobRefs(words.front())},
                  .settings = {{"Message", absl::StrJoin(words.begin() + 1, words.end(), " ")}}});
}

absl::Status ListCompleting(Session& session, const Words& /*words*/) {
  WEFT_ASSIGN_OR_RETURN(const JobListing listing,
                        session.client.ListJobs({.filter = {.states = {JobState::kCompleting}}}));
  for (const JobView& view : listing.jobs) {
    const Time end = view.job.WorkEndTime(listing.header.now);
    PrintLine("JobId=", view.job.id.value(), " EndTime=", ShowTime(end, "Unknown").text,
              " CompletingTime=", FormatClock(std::max(listing.header.now - end, Duration())),
              " Nodes(COMPLETING)=", HeldNodeList(view.job));
  }
  return absl::OkStatus();
}

absl::Status AwaitNodes(Session& session, const Words& words) {
  if (words.size() != 1) return Invalid("Invalid input: use wait_job JOB");
  absl::Status status;
  WaitUntil(kUnlimited, [&] {
    const absl::StatusOr<JobListing> listing = LookUpJob(session.client, words.front());
    status = listing.status();
    if (!status.ok()) return true;
    const JobState state = DisplayState(listing->jobs.front().job);
    if (state == JobState::kPending) status = Refused("Job is pending execution");
    if (HasEnded(state)) status = Refused("Job ", words.front(), " no longer running");
    return state != JobState::kConfiguring;
  });
  return status;
}

absl::Status ListProcesses(Session& session, const Words& words) {
  if (words.size() > 2) return Invalid("too many arguments for keyword:listpids");
  const Words wanted = words.empty() || words.front() == "*" ? Words() : Words{words.front()};
  const std::string job = wanted.empty() ? "" : wanted.front().substr(0, wanted.front().find('.'));
  const std::string node = words.size() == 2 ? words.back() : OwnNodeName();
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, JobsOn(session, node, SplitList(job)));
  const std::vector<LocalProcess> processes = ProcessesOn(node, listing, wanted);
  if (processes.empty())
    return job.empty() ? Refused("No job steps exist on this node.")
                       : Refused("JobId=", job, " does not exist on node ", node, ".");
  const auto print = [](const auto&... cells) {
    PrintLine(absl::StrFormat("%-8s %-8s %-8s %-7s %-8s", absl::StrCat(cells)...));
  };
  print("PID", "JOBID", "STEPID", "LOCALID", "GLOBALID");
  for (const auto& [of, step, process] : processes)
    print(process.pid(), of->id.value(), step,
          process.has_rank() ? absl::StrCat(process.local_id()) : "-",
          process.has_rank() ? absl::StrCat(process.rank()) : "-");
  return absl::OkStatus();
}

absl::Status ListJobsOnNode(Session& session, const Words& words) {
  return ListOnNode(session, words, /*with_steps=*/false);
}

absl::Status ListStepsOnNode(Session& session, const Words& words) {
  return ListOnNode(session, words, /*with_steps=*/true);
}

absl::Status DescribePid(Session& session, const Words& words) {
  if (words.size() != 1) return Invalid("Invalid input: use pidinfo PID");
  WEFT_ASSIGN_OR_RETURN(const int64_t pid, ParseInteger(words.front(), 1, INT32_MAX));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, JobsOn(session, OwnNodeName(), {}));
  for (const auto& [job, step, process] : ProcessesOn(OwnNodeName(), listing, {})) {
    if (process.pid() != pid) continue;
    const Time end = job->DueTime(listing.header.now);
    PrintLine("Slurm JobId=", job->id.value(), " ends at ",
              end < kNever ? ShowDate(end) : "no set time");
    return absl::OkStatus();
  }
  return Refused("Failed to locate job for requested pid");
}

}  // namespace weft
