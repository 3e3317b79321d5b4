#include "state/job_table.h"

#include <algorithm>

#include "model/events.h"
#include "state/timing.h"

namespace weft {
namespace {

// Whether the scheduler, the limit counters and the indexes by name and array can keep what they
// have of a started job.
bool IsSameToScheduler(const Job& before, const Job& after) {
  if (!before.attempt || !after.attempt) return false;
  const auto key = [](const Job& job) {
    const Attempt& attempt = *job.attempt;
    return std::tie(job.state, job.restarts, job.spec, job.request, job.time_limit,
                    job.array_throttle, attempt.allocation, attempt.start_time, attempt.cutoff,
                    attempt.suspend_time, attempt.suspended, attempt.exempt_until,
                    attempt.preempted_by, attempt.preempt_time, attempt.departures,
                    attempt.is_interrupted, job.cancelled_by);
  };
  return key(before) == key(after) &&
         (before.attempt->phase == Phase::kBooting) == (after.attempt->phase == Phase::kBooting);
}

bool DiffersOnlyInNodes(const Job& before, Job after) {
  const bool same_header = static_cast<const AttemptHeader&>(*before.attempt) == *after.attempt;
  after.attempt = before.attempt;
  return same_header && before == after;
}

}  // namespace

JobTable::JobTable(Tables& tables, NodeTable& nodes, History& history, const ChangeSet& stored)
    : tables_(tables),
      live_(tables.live),
      nodes_(nodes),
      history_(history),
      next_job_id_(stored.next_job_id),
      dependents_(stored.untold ? stored.untold->targets : std::vector<JobId>()),
      recent_endings_(stored.sequence) {
  for (const Job& job : stored.jobs) dependents_.Watch(job);
}

void JobTable::Put(Job job) {
  if (const Job* old = live_.FindJob(job.id); old == nullptr || old->state != job.state)
    tables_.batch.changes().events.push_back(EventOf(job, tables_.now));
  Replace(std::move(job));
}

void JobTable::Replace(Job job) {
  const JobId id = job.id;
  const JobEntry* old = live_.jobs.Find(id.value());
  if (old != nullptr && IsSameToScheduler(old->job, job))
    return UpdateStarted(*old, std::move(job));
  const bool ends = HasEnded(job.state);
  if (old != nullptr || !ends) {
    UpdateArray(old == nullptr ? nullptr : &old->job, ends ? nullptr : &job);
  }
  if (job.IsArray() && !job.spec->mail_type.empty()) NoteEndState(job, old == nullptr);
  std::shared_ptr<const JobClass> known_class = old == nullptr ? nullptr : live_.ClassOf(*old);
  if (old != nullptr) {
    Erase(id);
  } else if (!ends) {
    dependents_.Watch(job);
  }
  if (ends) {
    live_.run_times.Learn(job);
    recent_endings_.Add(live_.sequence + 1, EndingOf(job));
    changed_.erase(id);
    ended_[id] = std::move(job);
    return;
  }
  if (auto revived = ended_.extract(id))
    tables_.batch.KeepEarlierAttempt(std::move(revived.mapped()));
  changed_.insert(id);
  Insert(std::move(job), std::move(known_class));
}

void JobTable::UpdateStarted(const JobEntry& old, Job job) {
  const JobId id = job.id;
  const bool only_nodes = DiffersOnlyInNodes(old.job, job);
  if (!only_nodes) changed_.insert(id);
  job.attempt->nodes.ForEachChange(old.job.attempt->nodes, [&](Slot slot) {
    if (!StoresNodesApart(job)) {
      changed_.insert(id);
    } else if (only_nodes) {
      changed_slots_.emplace(id, slot);
    }
    if (job.attempt->Holds(slot) || !old.job.attempt->Holds(slot)) return;
    nodes_.SetJobOnNode(job, slot, false);
    if (const auto index = live_.layout->FindNode(job.attempt->allocation->nodes[slot].node))
      tables_.scheduler->ReleaseNode(id, *index);
  });
  // The job's exemption from preemption may be what has fallen due.
  if (old.wake <= tables_.now) tables_.scheduler->RequestPass();
  JobEntry entry = old;
  timers_.erase({entry.wake, id});
  entry.wake = NextDue(live_.cluster(), job, tables_.now);
  if (entry.wake != kNever) timers_.emplace(entry.wake, id);
  entry.job = std::move(job);
  live_.jobs.Set(id.value(), std::move(entry));
}

Job JobTable::Detach(Job job, const IndexSet& tasks) {
  if (tasks.empty()) return job;
  Job rest = *live_.FindJob(job.id);
  rest.array_tasks = rest.array_tasks.Minus(tasks);
  if (rest.array_tasks.empty() && job.id != job.array_id) return job;
  job.id = NewId();
  job.array_tasks = tasks;
  // The new record enters first, so that the array is never without members.
  Job placeholder = rest;
  placeholder.id = job.id;
  placeholder.array_tasks = tasks;
  Replace(std::move(placeholder));
  if (rest.array_tasks.empty()) {
    UpdateArray(live_.FindJob(rest.id), nullptr);
    Erase(rest.id);
    changed_.erase(rest.id);
    tables_.batch.changes().removed.push_back(rest.id);
  } else {
    Put(std::move(rest));
  }
  return job;
}

void JobTable::NoteEndState(const Job& job, bool is_new) {
  if (is_new && job.restarts > 0) {
    end_states_.erase(job.array_id);
  } else if (is_new && job.id == job.array_id) {
    end_states_[job.array_id] = {};
  } else if (const auto states = end_states_.find(job.array_id);
             states != end_states_.end() && HasEnded(job.state)) {
    states->second.insert(job.state);
  }
}

absl::StatusOr<std::set<JobState>> JobTable::EndStatesOf(JobId array_id) {
  if (const auto known = end_states_.find(array_id); known != end_states_.end())
    return known->second;
  WEFT_ASSIGN_OR_RETURN(const std::vector<Job> jobs, Ended({.id = array_id}));
  std::set<JobState> states;
  for (const Job& job : jobs) states.insert(job.state);
  return states;
}

absl::StatusOr<std::vector<Job>> JobTable::Ended(const JobRef& ref) {
  // An id that is live, and no array's, has nothing in history.
  if (const Job* job = live_.FindJob(ref.id); job != nullptr && job->array_id != ref.id) {
    return std::vector<Job>();
  }
  WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, history_.Ended(ref));
  std::erase_if(jobs, [this](const Job& job) {
    return live_.FindJob(job.id) != nullptr || ended_.contains(job.id);
  });
  for (const Job& amended : tables_.batch.changes().amended_jobs) {
    const auto same = std::ranges::find(jobs, amended.id, &Job::id);
    if (same != jobs.end()) same->spec = amended.spec;
  }
  for (const auto& [id, job] : ended_) {
    if (PartNamed(ref, job)) jobs.push_back(job);
  }
  return jobs;
}

void JobTable::Amend(Job job) {
  if (const auto unstored = ended_.find(job.id); unstored != ended_.end()) {
    unstored->second.spec = std::move(job.spec);
  } else {
    tables_.batch.changes().amended_jobs.push_back(std::move(job));
  }
}

void JobTable::AddSubmission(StoredSubmission submission) {
  if (!submission.idempotency_key.empty())
    keys_[{submission.uid, submission.idempotency_key}] = submission.id;
  tables_.batch.changes().submissions.push_back(std::move(submission));
}

absl::StatusOr<JobId> JobTable::FindSubmission(Uid uid, const std::string& key) {
  if (key.empty()) return kNoJob;
  if (const auto found = keys_.find({uid, key}); found != keys_.end()) return found->second;
  return history_.FindSubmission(uid, key);
}

absl::Status JobTable::AddPurge(Purge purge) {
  for (const JobId id : purge.Submissions()) {
    if (live_.AnyNamed({.id = id}))
      return absl::AbortedError(absl::StrCat("job ", id.value(), " has been requeued"));
  }
  tables_.batch.changes().purges.push_back(std::move(purge));
  return absl::OkStatus();
}

absl::StatusOr<bool> JobTable::IsPayloadPurged(JobId submission) {
  for (const Purge& purge : tables_.batch.changes().purges) {
    if (std::ranges::count(purge.Submissions(), submission) > 0) return true;
  }
  if (std::ranges::count(tables_.batch.changes().submissions, submission, &StoredSubmission::id) >
      0)
    return false;
  return history_.IsPayloadPurged(submission);
}

void JobTable::RecordChanges() {
  ChangeSet& changes = tables_.batch.changes();
  for (auto& [id, job] : ended_) {
    if (job.IsArray() && !live_.AnyNamed({.id = job.array_id})) end_states_.erase(job.array_id);
    changes.jobs.push_back(std::move(job));
  }
  for (const JobId id : changed_) changes.jobs.push_back(*live_.FindJob(id));
  for (const auto& [id, slot] : std::exchange(changed_slots_, {})) {
    const Job* job = changed_.contains(id) ? nullptr : live_.FindJob(id);
    if (job != nullptr)
      changes.attempt_nodes.push_back({id, job->restarts, slot, job->attempt->nodes[slot]});
  }
  ended_.clear();
  keys_.clear();
  changed_.clear();
  if (auto untold = dependents_.TakeUntold())
    changes.untold = std::make_shared<UntoldNews>(UntoldNews{*std::move(untold)});
  changes.next_job_id = next_job_id_;
}

}  // namespace weft
