#include "query/why.h"

#include <map>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "query/explain.h"
#include "query/inquiry.h"
#include "sched/forecast/alternatives.h"

namespace weft {
namespace {

using absl::StrCat;

// Visits the records of a job or array, whether they are live or in history.
struct JobFinder {
  const QueryContext& context;
  const Estimates& estimates;
  HistoryReader history;

  absl::Status Visit(const JobRef& ref, absl::FunctionRef<bool(JobView)> visit) const {
    return ListJobs(context, {.filter = {.jobs = {ref.ToString()}}, .lookback = Lookback::kHistory},
                    &estimates, history, visit)
        .status();
  }
};

std::string DescribeFailure(const StepResult& result) {
  if (!result.launch_error.empty()) return "it could not be started: " + result.launch_error;
  return result.signal != 0 ? StrCat("it was killed by signal ", result.signal)
                            : StrCat("it exited with status ", result.exit_code);
}

std::string DescribeOutOfMemory(const Attempt& attempt) {
  const auto peak =
      std::max({attempt.result.peak_memory_bytes, attempt.result.job_peak_memory_bytes,
                attempt.steps_result.peak_memory_bytes});
  const Mib limit = attempt.allocation->nodes.front().memory;
  return StrCat("a process was killed for lack of memory: the job had used ",
                RoundedSize(Mib(peak / Mib(1).bytes())),
                attempt.steps_result.at_own_limit ? ", and a step reached its own memory limit"
                : limit > Mib() ? ", and its limit is " + FormatSize(limit) + " per node"
                                : ", and its node ran out of memory");
}

std::string DescribeCancellation(const Job& job) {
  if (job.attempt && job.attempt->stop_cause == StopCause::kIdleGpus)
    return "it was cancelled because its GPUs were idle";
  if (!job.cancelled_by) return "it was cancelled";
  return StrCat("it was cancelled by ",
                *job.cancelled_by == job.spec->owner.uid ? "its owner"
                : *job.cancelled_by == Uid(0)
                    ? "root"
                    : StrCat("the user with uid ", job.cancelled_by->value()));
}

std::string DescribeTimeout(const Job& job) {
  if (job.attempt->stop_cause == StopCause::kInactiveClient)
    return "its srun or salloc stopped responding for longer than InactiveLimit";
  if (job.Elapsed(job.end_time) >= job.time_limit)
    return "it reached its time limit of " + FormatCompact(job.time_limit);
  return job.attempt->cutoff != kNoTime
             ? "its reservation ended"
             : "its account or QOS used up its budget (GrpTRESMins or GrpWall)";
}

std::string DescribeEnd(const Job& job) {
  switch (job.state) {
    case JobState::kCompleted:
      return "it exited with status 0";
    case JobState::kFailed:
      return DescribeFailure(job.attempt->result);
    case JobState::kOutOfMemory:
      return DescribeOutOfMemory(*job.attempt);
    case JobState::kTimeout:
      return DescribeTimeout(job);
    case JobState::kNodeFail:
      return StrCat("one of its nodes (", job.attempt->allocation->HostList(),
                    ") failed, or its processes were lost there");
    case JobState::kPreempted:
      return StrCat("it was preempted by job ", job.attempt->preempted_by.value());
    case JobState::kDeadline:
      return StrCat("with its time limit of ", FormatCompact(job.time_limit),
                    ", it could no longer end by its deadline");
    default:
      return DescribeCancellation(job);
  }
}

void ExplainEnded(Inquiry& inquiry, const Job& job) {
  inquiry.Say("why", DescribeEnd(job));
  inquiry.SayWhen("end", job.end_time,
                  job.attempt ? StrCat("after ", FormatCompact(job.Elapsed(job.end_time)), " on ",
                                       job.attempt->allocation->HostList(), ",")
                              : "before it started,",
                  " at");
  if (job.state == JobState::kOutOfMemory)
    inquiry.Say(
        "advice",
        "ask for more memory with --mem, or add --retry-mem to retry with more automatically");
  if (job.state == JobState::kTimeout && job.Elapsed(job.end_time) >= job.time_limit)
    inquiry.Say(
        "advice",
        "ask for more time with --time, or add --retry-time to retry with more automatically");
  if (job.attempt && !job.spec->interactive && job.state != JobState::kCompleted)
    inquiry.Say("log", StreamPath(job, Stream::kError));
}

void ExplainStarted(Inquiry& inquiry, const Job& job) {
  const Attempt& attempt = *job.attempt;
  const std::string nodes = attempt.HeldAllocation()->HostList();
  if (const std::optional<UnresponsiveNodes> awaited = FindUnresponsiveNodes(inquiry.live(), job))
    return inquiry.Say("why", "it waits for ", awaited->nodes, " to answer or ",
                       awaited->alternative);
  if (job.state == JobState::kSuspended)
    return inquiry.Say("why", "it was suspended ",
                       attempt.preempted_by != kNoJob
                           ? StrCat("to make room for job ", attempt.preempted_by.value(),
                                    ", and resumes when its cores are free")
                           : "by an operator");
  if (job.state == JobState::kCompleting)
    return inquiry.Say("why", "it waits for ",
                       attempt.phase == Phase::kEpilog ? "the Epilog" : "its processes",
                       " to end on ", nodes);
  if (attempt.phase == Phase::kBooting) {
    std::vector<std::string> booting;
    for (Slot slot = 0; slot < attempt.nodes.size(); ++slot) {
      if (attempt.nodes[slot].phase == NodePhase::kBooting)
        booting.push_back(attempt.allocation->nodes[slot].node);
    }
    return inquiry.Say(
        "why", "it has ", nodes, ", and waits for ",
        booting.empty() ? "PrologSlurmctld to end" : FoldHostList(booting) + " to boot");
  }
  if (attempt.phase == Phase::kProlog)
    return inquiry.Say("why", "it waits for the Prolog to end on ", nodes);
  inquiry.Say("why", "running for ", FormatCompact(job.Elapsed(inquiry.now())), " on ", nodes);
  if (job.DueTime(inquiry.now()) < inquiry.now() + Shape::kPlanningHorizon)
    inquiry.SayWhen("end", job.DueTime(inquiry.now()), "at the latest by");
}

void ExplainWaiting(Inquiry& inquiry, const JobView& view) {
  const Snapshot& live = inquiry.live();
  const JobEntry& entry = *live.jobs.Find(view.job.id.value());
  const Job& job = entry.job;
  if (job.hold != Hold::kNone) {
    inquiry.Say("why", job.hold == Hold::kByUser
                           ? "it is held; its owner can release it"
                           : "it is held by an administrator; only an operator can release it");
    return inquiry.Say("sooner", "scontrol release ", job.SubmissionId().value());
  }
  if (job.begin_time > inquiry.now())
    return inquiry.SayWhen(
        "why", job.begin_time,
        job.quick_restarts > 0
            ? "it was requeued soon after it started, so it will not start again before"
            : "its begin time is");
  if (live.Throttled(job)) {
    inquiry.Say("why", "its array already runs ",
                Plural(live.arrays.Find(job.array_id.value())->started, "task"), ", and may run ",
                job.array_throttle, " at once (ArrayTaskThrottle)");
    return inquiry.Say("sooner", "scontrol update JobId=", job.array_id.value(),
                       " ArrayTaskThrottle=", job.array_throttle + 1);
  }
  if (const std::optional<Obstacle>& obstacle = inquiry.live().ClassOf(entry)->Best().obstacle) {
    inquiry.Say("why", obstacle->cause);
    inquiry.Say("start", "not until that changes");
    Classifier classifier(live.layout, live.accounts, live.reservations);
    if (const auto nearest =
            NearestThatWorks(job, *inquiry.live().ClassOf(entry), inquiry.caller(), classifier))
      inquiry.Say("sooner", "with ", nearest->option, " it would be eligible to start");
    return;
  }
  ExplainBlockage(inquiry, entry);
  ExplainExpectedStart(inquiry, entry, view);
}

// Explains a job whose state does not come from its dependencies.
void ExplainOwnState(Inquiry& inquiry, const JobView& view) {
  if (HasEnded(view.job.state)) return ExplainEnded(inquiry, view.job);
  HoldsNodes(view.job.state) ? ExplainStarted(inquiry, view.job) : ExplainWaiting(inquiry, view);
}

// Whether the job waits for its dependency, or was cancelled because that can never be met.
bool IsBlockedByDependency(const Job& job) {
  const Verdict verdict = job.dependencies.Overall();
  if (job.state == JobState::kPending)
    return job.hold == Hold::kNone && verdict != Verdict::kSatisfied;
  return verdict == Verdict::kFailed && !job.cancelled_by;
}

// The first term of the job's dependency that keeps it from starting.
const Dependency& BlockingTerm(const Job& job) {
  return *std::ranges::find(job.dependencies.terms, job.dependencies.Overall(),
                            &Dependency::verdict);
}

// The job that a singleton waits for. Among its owner's jobs of the same name, that is a started
// one if there is any, and otherwise the oldest.
JobRef FirstOfName(const Snapshot& live, const Job& job) {
  const auto rank = [](const Job& each) {
    return std::pair(each.state == JobState::kPending, each.SubmissionId());
  };
  const Job* first = &job;
  live.jobs.ForEach([&](const JobEntry& entry) {
    if (entry.job.spec->owner.uid == job.spec->owner.uid &&
        entry.job.spec->name == job.spec->name && rank(entry.job) < rank(*first))
      first = &entry.job;
  });
  return {first->id};
}

// Among the records that the blocking term names, finds the one that best explains the block: one
// that failed if the term has failed, and otherwise one that is still pending. Returns nothing if
// the caller may not see them.
absl::StatusOr<std::optional<JobView>> FindCulprit(const JobFinder& finder, const Job& job) {
  const Dependency& term = BlockingTerm(job);
  JobRef target = term.type == DependencyType::kSingleton
                      ? FirstOfName(finder.context.snapshot, job)
                      : term.target;
  if (term.type == DependencyType::kAfterCorr && job.IsArray() &&
      finder.context.snapshot.arrays.Find(target.id.value()) != nullptr)
    target.tasks = job.array_tasks;
  const auto blame = [&term](const Job& other) {
    if (term.verdict == Verdict::kFailed)
      return HasEnded(other.state) ? 1 + static_cast<int>(other.state != JobState::kCompleted) : 0;
    return HasEnded(other.state) ? 0 : 1 + static_cast<int>(other.state == JobState::kPending);
  };
  std::optional<JobView> culprit;
  WEFT_RETURN_IF_ERROR(finder.Visit(target, [&](JobView view) {
    if (!culprit || blame(view.job) > blame(culprit->job)) culprit = std::move(view);
    return blame(culprit->job) < 2;
  }));
  return culprit;
}

// Follows the job's dependencies to the first job that is not itself blocked by one, and explains
// that job.
absl::Status ExplainChain(Inquiry& inquiry, const JobFinder& finder, const Job& job) {
  const Dependency& term = BlockingTerm(job);
  inquiry.Say(
      "why",
      term.verdict == Verdict::kFailed ? "its dependency can never be met: " : "it depends on ",
      term.ToString());
  if (term.not_before != kNoTime) inquiry.SayWhen("start", term.not_before, "not before");
  if (term.verdict == Verdict::kFailed && job.state == JobState::kPending)
    inquiry.Say("sooner", "scontrol update JobId=", job.SubmissionId().value(), " Dependency=");
  std::set<JobId> seen;
  for (JobView link{job}; seen.insert(link.job.id).second;) {
    WEFT_ASSIGN_OR_RETURN(std::optional<JobView> next, FindCulprit(finder, link.job));
    if (!next) break;
    link = *std::move(next);
    if (IsBlockedByDependency(link.job)) continue;
    inquiry.Say("root", inquiry.Name(link.job),
                seen.size() > 1 ? StrCat(", ", seen.size(), " dependencies back,") : "", " is ",
                StateName(link.job.state), ":");
    ExplainOwnState(inquiry, link);
    break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Explanation>> ExplainJob(const QueryContext& context, const JobRef& ref,
                                                    const Estimates& estimates,
                                                    HistoryReader history) {
  const JobFinder finder{context, estimates, history};
  // For each state and reason, the first record and the number of records.
  std::map<std::pair<JobState, std::string>, std::pair<JobView, uint32_t>> groups;
  WEFT_RETURN_IF_ERROR(finder.Visit(ref, [&groups](const JobView& view) {
    std::pair key(view.job.state, view.reason);
    ++groups.try_emplace(std::move(key), view, 0).first->second.second;
    return true;
  }));
  if (groups.empty())
    return absl::NotFoundError(
        absl::StrCat("Invalid job id specified: there is no job ", ref.ToString()));
  std::vector<Explanation> explanations;
  for (const auto& [key, group] : groups) {
    const auto& [view, count] = group;
    Explanation& explanation = explanations.emplace_back(
        Explanation{view.job.Label(), view.job.spec->name, key.first, key.second, count - 1});
    Inquiry inquiry(context, explanation.findings);
    if (IsBlockedByDependency(view.job)) {
      WEFT_RETURN_IF_ERROR(ExplainChain(inquiry, finder, view.job));
    } else {
      ExplainOwnState(inquiry, view);
    }
    for (const std::string& change : view.job.spec->script_changes)
      inquiry.Say("rules", "job_submit.lua ", change);
    for (const std::string& warning : view.job.spec->warnings) inquiry.Say("warning", warning);
  }
  return explanations;
}

}  // namespace weft
