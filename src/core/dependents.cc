#include "core/dependents.h"

#include <algorithm>
#include <deque>
#include <set>

#include "core/mail.h"

namespace weft {
namespace {

using enum DependencyType;

bool AnyPending(const State& state, const JobRef& ref) {
  return std::ranges::any_of(state.live().Named(ref), [&state](const JobPart& part) {
    return state.live().FindJob(part.id)->state == JobState::kPending;
  });
}

// `since` is when the last part of the target started, or was cancelled instead.
void JudgeAfter(const State& state, Dependency& term, Time since) {
  if (term.not_before != kNoTime || AnyPending(state, term.target)) return;
  term.not_before = since + term.delay;
  if (term.not_before <= state.now()) term.verdict = Verdict::kSatisfied;
}

void Judge(const State& state, const Job& job, Dependency& term, Time since) {
  if (term.verdict != Verdict::kUnfulfilled) return;
  if (term.type == kSingleton) {
    const JobId first = state.FirstOfName(*job.spec);
    if (first == kNoJob || first == job.SubmissionId()) term.verdict = Verdict::kSatisfied;
  } else if (term.type == kAfter) {
    JudgeAfter(state, term, since);
  } else if (!state.live().AnyNamed(term.target)) {
    const bool wants_success = term.type == kAfterOk || term.type == kAfterCorr;
    const bool fails = term.saw_failure ? wants_success : term.type == kAfterNotOk;
    term.verdict = fails ? Verdict::kFailed : Verdict::kSatisfied;
  }
}

Time StartOrEnd(const Job& job) { return job.run ? job.run->start_time : job.end_time; }

// Carries the news of starts and ends from job to job. A queue, since chains may be long.
class Messenger {
 public:
  explicit Messenger(State& state) : state_(state) {}

  void Announce(Job job) { news_.push_back(std::move(job)); }

  void Deliver() {
    for (; !news_.empty(); news_.pop_front()) {
      const Job& subject = news_.front();
      for (const JobId id : state_.TakeDependents(subject.id)) Tell(id, subject);
      if (subject.IsArray() && subject.array_id != subject.id) {
        for (const JobId id : state_.TakeDependents(subject.array_id)) Tell(id, subject);
      }
      if (state_.FirstOfName(*subject.spec) != subject.SubmissionId())
        FreeSingletons(state_, *subject.spec);
    }
  }

  // Stores a job whose verdicts have changed.
  void Settle(Job job) {
    const bool kill = job.spec->kill_on_invalid_dependency.value_or(
        state_.cluster().settings.kill_invalid_dependents);
    const bool failed = job.dependencies.Overall() == Verdict::kFailed;
    if (failed && state_.live().FindJob(job.id)->dependencies.Overall() != Verdict::kFailed)
      MailInvalidDependency(state_, job);
    if (kill && failed) {
      job.state = JobState::kCancelled;
      job.end_time = state_.now();
      Announce(job);
    }
    state_.Put(std::move(job));
  }

  // Splits off the tasks that were waiting for their counterparts among `ended`.
  void SettleCounterparts(JobId id, size_t term, const IndexSet& ended, bool succeeded) {
    const Job* job = state_.live().FindJob(id);
    if (job == nullptr || job->dependencies.terms[term].verdict != Verdict::kUnfulfilled) return;
    const IndexSet tasks = job->array_tasks.Intersect(ended);
    if (tasks.empty()) return;
    Job part = state_.Detach(*job, tasks);
    split_.push_back(part.id);
    part.dependencies.terms[term].verdict = succeeded ? Verdict::kSatisfied : Verdict::kFailed;
    Settle(std::move(part));
  }

  // The records that SettleCounterparts has made since the last call.
  std::vector<JobId> TakeSplit() { return std::exchange(split_, {}); }

 private:
  const Job* FindWaiting(JobId id) const {
    const Job* job = state_.live().FindJob(id);
    return job != nullptr && job->state == JobState::kPending ? job : nullptr;
  }

  void Tell(JobId id, const Job& subject) {
    const bool succeeded = subject.state == JobState::kCompleted;
    for (size_t i = 0; HasEnded(subject.state); ++i) {
      const Job* job = FindWaiting(id);
      if (job == nullptr || !job->IsArray() || i >= job->dependencies.terms.size()) break;
      const Dependency& term = job->dependencies.terms[i];
      if (term.type == kAfterCorr && PartNamed(term.target, subject)) {
        SettleCounterparts(id, i, subject.array_tasks, succeeded);
      }
    }
    for (const JobId part : TakeSplit()) {
      if (part != id) Rejudge(part, subject);
    }
    Rejudge(id, subject);
  }

  void Rejudge(JobId id, const Job& subject) {
    const Job* waiting = FindWaiting(id);
    if (waiting == nullptr) return;
    Job job = *waiting;
    for (Dependency& term : job.dependencies.terms) {
      if (!PartNamed(term.target, subject)) continue;
      term.saw_failure |= HasEnded(subject.state) && subject.state != JobState::kCompleted;
      Judge(state_, job, term, state_.now());
    }
    if (job.dependencies != waiting->dependencies) Settle(std::move(job));
  }

  State& state_;
  std::deque<Job> news_;
  std::vector<JobId> split_;
};

bool WaitsFor(const State& state, const Job& from, const Job& target) {
  std::set<JobId> seen;
  for (std::vector<const Job*> open = {&from}; !open.empty();) {
    const Job* job = open.back();
    open.pop_back();
    for (const Dependency& term : job->dependencies.terms) {
      if (term.verdict != Verdict::kUnfulfilled || term.type == kSingleton) continue;
      if (PartNamed(term.target, target)) return true;
      for (const JobPart& part : state.live().Named(term.target)) {
        if (seen.insert(part.id).second) open.push_back(state.live().FindJob(part.id));
      }
    }
  }
  return false;
}

IndexSet TasksOf(const std::vector<Job>& jobs, bool succeeded) {
  std::vector<uint32_t> indexes;
  for (const Job& job : jobs) {
    if ((job.state == JobState::kCompleted) != succeeded) continue;
    job.array_tasks.ForEach([&indexes](uint32_t index) { indexes.push_back(index); });
  }
  return IndexSet::From(std::move(indexes));
}

void JudgeTerms(const State& state, Job& job, const TargetHistory& history) {
  for (size_t i = 0; i < history.size(); ++i) {
    Dependency& term = job.dependencies.terms[i];
    Time since;
    for (const Job& ended : history[i]) {
      term.saw_failure |= ended.state != JobState::kCompleted;
      since = std::max(since, StartOrEnd(ended));
    }
    if (term.type == kAfter) {
      for (const JobPart& part : state.live().Named(term.target)) {
        since = std::max(since, StartOrEnd(*state.live().FindJob(part.id)));
      }
    }
    Judge(state, job, term, since);
  }
}

}  // namespace

absl::StatusOr<TargetHistory> LookUpTargets(State& state, const Job& job) {
  TargetHistory history;
  for (const Dependency& term : job.dependencies.terms) {
    std::vector<Job>& ended = history.emplace_back();
    if (term.type == kSingleton) continue;
    WEFT_ASSIGN_OR_RETURN(ended, state.Ended(term.target));
    if (ended.empty() && !state.live().AnyNamed(term.target)) {
      return Invalid("Job dependency problem: there has never been a job ", term.target.ToString());
    }
  }
  // Nothing can wait for a job that is only now submitted.
  if (state.live().FindJob(job.id) != nullptr && WaitsFor(state, job, job)) {
    return Invalid("Circular job dependency: job ", job.Label(), " would wait for itself");
  }
  return history;
}

void JudgeNew(State& state, JobId id, const TargetHistory& history) {
  if (history.empty()) return;
  Messenger messenger(state);
  const Job submitted = *state.live().FindJob(id);
  std::set<JobId> records = {id};
  for (size_t i = 0; i < history.size(); ++i) {
    if (submitted.dependencies.terms[i].type != kAfterCorr) continue;
    for (const bool succeeded : {true, false}) {
      const IndexSet ended = TasksOf(history[i], succeeded);
      for (const JobId record : records) messenger.SettleCounterparts(record, i, ended, succeeded);
      for (const JobId part : messenger.TakeSplit()) records.insert(part);
    }
  }
  for (const JobId record : records) {
    const Job* live = state.live().FindJob(record);
    if (live == nullptr) continue;
    Job job = *live;
    JudgeTerms(state, job, history);
    state.WatchTargets(job);
    messenger.Settle(std::move(job));
  }
  messenger.Deliver();
}

void FreeSingletons(State& state, const JobSpec& spec) {
  for (const JobPart& part : state.live().Named({.id = state.FirstOfName(spec)})) {
    const Job& first = *state.live().FindJob(part.id);
    const std::vector<Dependency>& terms = first.dependencies.terms;
    if (std::ranges::find(terms, kSingleton, &Dependency::type) == terms.end()) continue;
    Job job = first;
    for (Dependency& term : job.dependencies.terms) {
      if (term.type == kSingleton) Judge(state, job, term, kNoTime);
    }
    if (job.dependencies != first.dependencies) state.Put(std::move(job));
  }
}

void NotifyDependents(State& state, const Job& job) {
  Messenger messenger(state);
  messenger.Announce(job);
  messenger.Deliver();
}

}  // namespace weft
