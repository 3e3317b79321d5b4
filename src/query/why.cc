#include "query/why.h"

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "query/explain.h"
#include "query/inquiry.h"
#include "sched/forecast/alternatives.h"

namespace weft {
namespace {

using absl::StrCat;

struct Finder {
  const QueryContext& context;
  const Estimates& estimates;
  HistoryReader history;

  absl::Status Visit(const JobRef& ref, absl::FunctionRef<bool(JobView)> visit) const {
    return ListJobs(context, {.filter = {.jobs = {ref.ToString()}}, .lookback = Lookback::kHistory},
                    &estimates, history, visit)
        .status();
  }
};

std::string FailureOf(const StepResult& result) {
  if (!result.launch_error.empty()) return "it could not be started: " + result.launch_error;
  return result.signal != 0 ? StrCat("it was killed by signal ", result.signal)
                            : StrCat("it exited with status ", result.exit_code);
}

std::string MemoryOf(const Attempt& attempt) {
  const auto peak =
      std::max({attempt.result.peak_memory_bytes, attempt.result.job_peak_memory_bytes,
                attempt.steps_result.peak_memory_bytes});
  const Mib limit = attempt.allocation->nodes.front().memory;
  return StrCat("a process was killed for want of memory: the job had used ",
                RoundedSize(Mib(peak / Mib(1).bytes())),
                attempt.steps_result.at_own_limit ? ", and a step reached its own limit"
                : limit > Mib() ? ", and its limit on a node is " + FormatSize(limit)
                                : ", and its node ran out");
}

std::string CancellationOf(const Job& job) {
  if (job.attempt && !job.attempt->cause.empty())
    return "it was cancelled " + absl::AsciiStrToLower(job.attempt->cause);
  if (!job.cancelled_by) return "it was cancelled";
  return StrCat("it was cancelled by ",
                *job.cancelled_by == job.spec->owner.uid ? "its owner"
                : *job.cancelled_by == Uid(0)
                    ? "root"
                    : StrCat("the user with id ", job.cancelled_by->value()));
}

std::string TimeoutOf(const Job& job) {
  if (job.attempt->abandoned) return "its srun or salloc was silent for InactiveLimit";
  if (job.Elapsed(job.end_time) >= job.time_limit)
    return "it reached its time limit of " + FormatCompact(job.time_limit);
  return job.attempt->cutoff != kNoTime ? "its reservation ended"
                                        : "its account or QOS used up its minutes";
}

std::string EndOf(const Job& job) {
  switch (job.state) {
    case JobState::kCompleted:
      return "it exited with status 0";
    case JobState::kFailed:
      return FailureOf(job.attempt->result);
    case JobState::kOutOfMemory:
      return MemoryOf(*job.attempt);
    case JobState::kTimeout:
      return TimeoutOf(job);
    case JobState::kNodeFail:
      return StrCat("one of its nodes (", job.attempt->allocation->HostList(),
                    ") failed, or its processes were lost there");
    case JobState::kPreempted:
      return StrCat("it was preempted by job ", job.attempt->preempted_by.value());
    case JobState::kDeadline:
      return StrCat("with its time limit of ", FormatCompact(job.time_limit),
                    ", it could no longer end by its deadline");
    default:
      return CancellationOf(job);
  }
}

void ExplainEnded(Inquiry& inquiry, const Job& job) {
  inquiry.Say("why", EndOf(job));
  inquiry.SayWhen("end", job.end_time,
                  job.attempt ? StrCat("after ", FormatCompact(job.Elapsed(job.end_time)), " on ",
                                       job.attempt->allocation->HostList(), ",")
                              : "before it started,",
                  " at");
  if (job.state == JobState::kOutOfMemory)
    inquiry.Say("advice", "ask for more with --mem, or let --retry-mem do so");
  if (job.state == JobState::kTimeout && job.Elapsed(job.end_time) >= job.time_limit)
    inquiry.Say("advice", "ask for more with --time, or let --retry-time do so");
  if (job.attempt && !job.spec->interactive && job.state != JobState::kCompleted)
    inquiry.Say("log", StreamPath(job, Stream::kError));
}

void ExplainStarted(Inquiry& inquiry, const Job& job) {
  const Attempt& attempt = *job.attempt;
  const std::string nodes = attempt.allocation->HostList();
  if (const std::optional<UnresponsiveNodes> awaited = FindUnresponsiveNodes(inquiry.live(), job))
    return inquiry.Say("why", "it waits for ", awaited->nodes, " to answer or ",
                       awaited->alternative);
  if (job.state == JobState::kSuspended)
    return inquiry.Say("why", "it is suspended ",
                       attempt.preempted_by != kNoJob
                           ? StrCat("for job ", attempt.preempted_by.value(),
                                    ", and resumes when its cores are free")
                           : "by an operator");
  if (job.state == JobState::kCompleting)
    return inquiry.Say("why", "it waits for ",
                       attempt.epilogs.empty() ? "its processes" : "the Epilog", " to end on ",
                       nodes);
  if (!attempt.prologs.empty())
    return inquiry.Say("why", "it waits for the Prolog to end on ", nodes);
  inquiry.Say("why", "it does not wait: it has run for ", FormatCompact(job.Elapsed(inquiry.now())),
              " on ", nodes);
  if (job.DueTime(inquiry.now()) < inquiry.now() + Shape::kPlanningHorizon)
    inquiry.SayWhen("end", job.DueTime(inquiry.now()), "by");
}

void ExplainWaiting(Inquiry& inquiry, const JobView& view) {
  const Snapshot& live = inquiry.live();
  const JobEntry& entry = *live.jobs.Find(view.job.id.value());
  const Job& job = entry.job;
  if (job.hold != Hold::kNone) {
    inquiry.Say("why", job.hold == Hold::kByUser
                           ? "it is held, and its owner may release it"
                           : "an administrator holds it, and only an operator may release it");
    return inquiry.Say("sooner", "scontrol release ", job.SubmissionId().value());
  }
  if (job.begin_time > inquiry.now())
    return inquiry.SayWhen("why", job.begin_time,
                           job.quick_restarts > 0
                               ? "it was requeued soon after it started, and pauses until"
                               : "it may not begin before");
  if (live.Throttled(job)) {
    inquiry.Say("why", "its array may run ", Plural(job.array_throttle, "task"),
                " at once, and runs ", live.arrays.Find(job.array_id.value())->started);
    return inquiry.Say("sooner", "scontrol update JobId=", job.array_id.value(),
                       " ArrayTaskThrottle=", job.array_throttle + 1);
  }
  if (const std::optional<Obstacle>& obstacle = entry.job_class->Best().obstacle) {
    inquiry.Say("why", obstacle->cause);
    inquiry.Say("start", "not until that changes");
    Classifier classifier(live.layout, live.accounts, live.reservations);
    if (const auto nearest = NearestThatWorks(job, *entry.job_class, inquiry.caller(), classifier))
      inquiry.Say("sooner", "with ", nearest->option, " it would join the line");
    return;
  }
  ExplainBlockage(inquiry, entry);
  ExplainExpectedStart(inquiry, entry, view);
}

void ExplainAlone(Inquiry& inquiry, const JobView& view) {
  if (HasEnded(view.job.state)) return ExplainEnded(inquiry, view.job);
  HoldsNodes(view.job.state) ? ExplainStarted(inquiry, view.job) : ExplainWaiting(inquiry, view);
}

bool AwaitsOthers(const Job& job) {
  const Verdict verdict = job.dependencies.Overall();
  if (job.state == JobState::kPending)
    return job.hold == Hold::kNone && verdict != Verdict::kSatisfied;
  return verdict == Verdict::kFailed && !job.cancelled_by;
}

// The first term that stands in the way.
const Dependency& BlockingTerm(const Job& job) {
  return *std::ranges::find(job.dependencies.terms, job.dependencies.Overall(),
                            &Dependency::verdict);
}

// Started ones go first, and then the oldest.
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

// Of the records that the term names, the one that is most to blame. Nothing if they are private.
absl::StatusOr<std::optional<JobView>> FindCulprit(const Finder& finder, const Job& job) {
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

absl::Status ExplainChain(Inquiry& inquiry, const Finder& finder, const Job& job) {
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
    if (AwaitsOthers(link.job)) continue;
    inquiry.Say("root", inquiry.Name(link.job),
                seen.size() > 1 ? StrCat(", ", seen.size(), " links up the chain,") : "", " is ",
                StateName(link.job.state), ":");
    ExplainAlone(inquiry, link);
    break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Explanation>> ExplainJob(const QueryContext& context, const JobRef& ref,
                                                    const Estimates& estimates,
                                                    HistoryReader history) {
  const Finder finder{context, estimates, history};
  std::map<std::pair<JobState, std::string>, std::pair<JobView, uint32_t>> kinds;
  WEFT_RETURN_IF_ERROR(finder.Visit(ref, [&kinds](const JobView& view) {
    std::pair kind(view.job.state, view.reason);
    ++kinds.try_emplace(std::move(kind), view, 0).first->second.second;
    return true;
  }));
  if (kinds.empty())
    return absl::NotFoundError(
        absl::StrCat("Invalid job id specified: there is no job ", ref.ToString()));
  std::vector<Explanation> explanations;
  for (const auto& [kind, first] : kinds) {
    const auto& [view, count] = first;
    Explanation& explanation = explanations.emplace_back(
        Explanation{view.job.Label(), view.job.spec->name, kind.first, kind.second, count - 1});
    Inquiry inquiry(context, explanation.findings);
    if (AwaitsOthers(view.job)) {
      WEFT_RETURN_IF_ERROR(ExplainChain(inquiry, finder, view.job));
    } else {
      ExplainAlone(inquiry, view);
    }
    for (const std::string& warning : view.job.spec->warnings) inquiry.Say("warning", warning);
  }
  return explanations;
}

}  // namespace weft
