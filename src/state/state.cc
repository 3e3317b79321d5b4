#include "state/state.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "config/build_tree.h"
#include "model/devices.h"
#include "policy/accounts.h"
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
                    attempt.preempted_by, attempt.preempt_time);
  };
  return key(before) == key(after);
}

bool DiffersOnlyInNodes(const Job& before, Job after) {
  const bool same_header = static_cast<const AttemptHeader&>(*before.attempt) == *after.attempt;
  after.attempt = before.attempt;
  return same_header && before == after;
}

}  // namespace

State::State(Cluster cluster, ChangeSet stored, History& history, Time now)
    : history_(history),
      now_(now),
      epoch_(stored.epoch),
      next_job_id_(std::max(stored.next_job_id, cluster.settings.first_job_id)),
      dependents_(stored.untold ? stored.untold->targets : std::vector<JobId>()),
      recent_endings_(stored.sequence) {
  if (cluster.text && (!stored.config || *stored.config != *cluster.text))
    batch_.changes.config = cluster.text;
  live_.sequence = stored.sequence;
  live_.hosts = stored.hosts ? stored.hosts : std::make_shared<Hosts>();
  for (const NodeRecord& record : stored.nodes) {
    restored_nodes_.insert(record.name);
    if (const auto index = cluster.FindNode(record.name);
        index && cluster.nodes[*index].detects_gpus)
      AdoptGpus(record.gpus, cluster.nodes[*index]);
  }
  live_.layout = std::make_shared<Layout>(std::move(cluster));
  live_.partition_edits =
      std::make_shared<std::vector<PartitionEdit>>(std::move(stored.partition_edits));
  live_.reservations = std::make_shared<Reservations>(std::move(stored.reservations));
  live_.stored_accounts = stored.accounts ? stored.accounts : std::make_shared<Accounts>();
  live_.accounts = std::make_shared<AccountTree>(
      BuildTree(live_.cluster().accounts, *live_.stored_accounts).value());
  usage_tracker_ = std::make_unique<UsageTracker>(
      stored.usage ? *stored.usage : UsageBook{now, now, now}, live_.accounts, now);
  live_.began = usage_tracker_->usage().began();
  if (stored.usage) live_.run_times = RunTimes(stored.usage->recent_runs);
  if (!stored.usage) StoreUsage();

  std::vector<NodeEntry> nodes;
  nodes.reserve(stored.nodes.size());
  for (NodeRecord& record : stored.nodes)
    nodes.push_back({.record = std::move(record), .unresponsive_since = now});
  for (const Job& job : stored.jobs) dependents_.Watch(job);
  Build(std::move(stored.jobs), std::move(nodes));
}

void State::Rebuild() {
  std::vector<Job> jobs;
  std::vector<NodeEntry> nodes;
  live_.jobs.ForEach([&](const JobEntry& entry) { jobs.push_back(entry.job); });
  live_.nodes.ForEach([&](const NodeEntry& node) {
    nodes.push_back({node.record, node.agent, {}, node.unresponsive_since, node.fence_due});
  });
  Build(std::move(jobs), std::move(nodes));
}

void State::Build(std::vector<Job> jobs, std::vector<NodeEntry> nodes) {
  job_index_ = {};
  by_name_.clear();
  timers_.clear();
  yielded_.clear();
  singletons_.clear();
  job_count_ = 0;
  live_.jobs = {};
  live_.arrays = {};
  live_.nodes = {};
  usage_tracker_->ClearCounters();
  classifier_ = std::make_unique<Classifier>(live_.layout, live_.accounts, live_.reservations);
  scheduler_ =
      std::make_unique<Scheduler>(live_.layout, WindowsOf(*live_.layout, *live_.reservations));

  std::vector<NodeEntry> placed;
  for (const Node& node : live_.cluster().nodes)
    placed.push_back({{.name = node.name}, stand_in_, {}, now_});
  response_check_due_ = now_;
  for (NodeEntry& node : nodes) {
    if (const auto index = live_.cluster().FindNode(node.record.name))
      placed[*index] = std::move(node);
  }
  for (NodeIndex index = 0; index < placed.size(); ++index) {
    scheduler_->SetUsable(index, placed[index].Usable());
    live_.nodes.Set(index, std::move(placed[index]));
  }

  std::map<JobId, ArrayEntry> arrays;
  std::ranges::sort(jobs, {}, &Job::id);
  for (const Job& job : jobs) {
    if (!job.IsArray()) continue;
    arrays[job.array_id].Add(job.id, job.array_tasks);
    arrays[job.array_id].started += HoldsNodes(job.state) ? 1 : 0;
  }
  for (auto& [id, array] : arrays) live_.arrays.Set(id.value(), std::move(array));
  for (Job& job : jobs) Insert(std::move(job), nullptr);
  PutPreemptorsFirst();
}

void State::PutPreemptorsFirst() {
  for (const Job* victim : live_.StartedJobs()) {
    const JobEntry* waiting = live_.jobs.Find(victim->attempt->preempted_by.value());
    if (waiting != nullptr && waiting->job_class && victim->state != JobState::kSuspended)
      scheduler_->PutFirst(waiting->job_class.get(), KeyOf(waiting->job));
  }
}

State::NameKey State::NameKeyOf(const Job& job) {
  return {job.spec->owner.uid, job.spec->name, job.state == JobState::kPending, job.SubmissionId(),
          job.id};
}

JobId State::FirstOfName(const JobSpec& spec) const {
  const auto first = by_name_.lower_bound({spec.owner.uid, spec.name, false, kNoJob, kNoJob});
  if (first == by_name_.end()) return kNoJob;
  const auto& [uid, name, pending, submission, id] = *first;
  return uid == spec.owner.uid && name == spec.name ? submission : kNoJob;
}

void State::UpdateQueue(const JobEntry& entry) {
  const Job& job = entry.job;
  if (job.hold == Hold::kNone && job.begin_time <= now_ && !live_.Throttled(job) &&
      job.dependencies.Overall() == Verdict::kSatisfied) {
    scheduler_->Enqueue(entry.job_class, KeyOf(job));
  } else {
    scheduler_->Dequeue(entry.job_class.get(), KeyOf(job));
  }
}

void State::SetJobOnNode(const Job& job, Slot slot, bool present) {
  const auto index = live_.layout->FindNode(job.attempt->allocation->nodes[slot].node);
  if (!index) return;
  NodeEntry node = live_.node(*index);
  if (present) {
    node.jobs.push_back({job.id, slot});
  } else {
    std::erase_if(node.jobs, [&job](const NodeJob& running) { return running.job == job.id; });
  }
  live_.nodes.Set(*index, std::move(node));
}

void State::SetJobOnNodes(const Job& job, bool present) {
  for (Slot slot = 0; slot < job.attempt->nodes.size(); ++slot) {
    if (job.attempt->Holds(slot)) SetJobOnNode(job, slot, present);
  }
}

void State::EnterPending(JobEntry& entry, std::shared_ptr<const JobClass> known_class) {
  Job& job = entry.job;
  if (cluster().settings.priority.accrue_always) {
    job.accrue_time = job.submit_time;
  } else if (job.hold != Hold::kNone || job.dependencies.Overall() != Verdict::kSatisfied) {
    job.accrue_time = kNoTime;
  } else if (job.accrue_time == kNoTime || job.accrue_time > now_ || job.begin_time > now_) {
    job.accrue_time = std::max(job.begin_time, now_);
  }
  entry.job_class = classifier_->ClassOf(job, std::move(known_class));
  job.request = entry.job_class->request;
  if (const PartitionChoice& best = entry.job_class->Best(); best.shape != nullptr) {
    job.requested = best.fit->footprint;
    job.time_limit = best.shape->demand.time_limit;
  }
  if (std::ranges::any_of(job.dependencies.terms, [](const Dependency& term) {
        return term.type == DependencyType::kSingleton && term.verdict == Verdict::kUnfulfilled;
      }))
    singletons_.emplace(job.SubmissionId(), job.id);
  UpdateQueue(entry);
}

void State::EnterStarted(JobEntry& entry) {
  const Job& job = entry.job;
  const Attempt& attempt = *job.attempt;
  entry.charge = std::make_shared<Charge>(ChargeOf(
      *live_.layout,
      classifier_->LimitsIn(AssociationKeyOf(*job.spec), attempt.allocation->partition), job));
  using enum RunningJob::Stage;
  const bool preempted = attempt.preempted_by != kNoJob;
  const bool yielded =
      preempted && job.state == JobState::kSuspended && attempt.preempt_time == kNoTime;
  if (yielded) yielded_.insert(job.id);
  const RunningJob::Stage stage = yielded                                           ? kYielded
                                  : preempted || job.state == JobState::kCompleting ? kLeaving
                                                                                    : kRunning;
  scheduler_->AddRunning(
      job.id, {ClaimOf(live_, job), ExpectedEnd(job, now_), entry.charge->effective, stage,
               job.SubmissionId(), attempt.priority, attempt.allocation->billing,
               now_ - job.Elapsed(now_), attempt.exempt_until});
  SetJobOnNodes(job, true);
}

// A user's jobs are often alike but for their requests, and a spec is most of what a job weighs.
void State::ShareSpec(Job& job) {
  constexpr size_t kRemembered = 16'384;
  if (specs_.size() == kRemembered) specs_.clear();
  const JobSpec& spec = *job.spec;
  std::shared_ptr<const JobSpec>& known =
      specs_[absl::HashOf(spec.owner.uid, spec.name, spec.arguments, spec.work_dir, spec.output)];
  if (known != job.spec && known && *known == spec) job.spec = known;
  known = job.spec;
}

void State::Insert(Job job, std::shared_ptr<const JobClass> known_class) {
  ShareSpec(job);
  JobEntry entry{.job = std::move(job)};
  const Job& stored = entry.job;
  if (stored.state == JobState::kPending) {
    EnterPending(entry, std::move(known_class));
  } else {
    EnterStarted(entry);
  }
  usage_tracker_->Count(entry, 1);
  job_index_.Add(entry);
  entry.wake = NextDue(cluster().settings, stored, now_);
  if (entry.wake != kNever) timers_.emplace(entry.wake, stored.id);
  by_name_.insert(NameKeyOf(stored));
  ++job_count_;
  const JobId id = stored.id;
  live_.jobs.Set(id.value(), std::move(entry));
}

void State::Erase(JobId id) {
  const JobEntry& entry = *live_.jobs.Find(id.value());
  if (entry.job.state == JobState::kPending) {
    scheduler_->Dequeue(entry.job_class.get(), KeyOf(entry.job));
    singletons_.erase({entry.job.SubmissionId(), id});
  } else {
    scheduler_->Release(id);
    SetJobOnNodes(entry.job, false);
  }
  usage_tracker_->Count(entry, -1);
  job_index_.Remove(entry);
  yielded_.erase(id);
  host_lists_.erase(id);
  timers_.erase({entry.wake, id});
  by_name_.erase(NameKeyOf(entry.job));
  --job_count_;
  live_.jobs.Erase(id.value());
}

// `before` and `after` are null where the record is not live.
void State::UpdateArray(const Job* before, const Job* after) {
  const Job& job = before != nullptr ? *before : *after;
  const auto started = [](const Job* each) {
    return each != nullptr && HoldsNodes(each->state) ? 1 : 0;
  };
  const int more = started(after) - started(before);
  if (!job.IsArray() || (more == 0 && (before == nullptr) == (after == nullptr))) return;

  const ArrayEntry* known = live_.arrays.Find(job.array_id.value());
  ArrayEntry array = known == nullptr ? ArrayEntry() : *known;
  if (before == nullptr) array.Add(job.id, job.array_tasks);
  if (after == nullptr) array.Remove(job.id, job.array_tasks);
  array.started += more;
  if (array.size() == 0) return live_.arrays.Erase(job.array_id.value());
  live_.arrays.Set(job.array_id.value(), std::move(array));

  if (more == 0 || job.array_throttle == 0) return;
  live_.arrays.Find(job.array_id.value())->AnyOf({}, [&](JobId member) {
    const JobEntry* entry = live_.jobs.Find(member.value());
    if (member != job.id && entry->job.state == JobState::kPending) UpdateQueue(*entry);
    return false;
  });
}

void State::NoteEndState(const Job& job, bool is_new) {
  if (is_new && job.restarts > 0) {
    end_states_.erase(job.array_id);
  } else if (is_new && job.id == job.array_id) {
    end_states_[job.array_id] = {};
  } else if (const auto states = end_states_.find(job.array_id);
             states != end_states_.end() && HasEnded(job.state)) {
    states->second.insert(job.state);
  }
}

absl::StatusOr<std::set<JobState>> State::EndStatesOf(JobId array_id) {
  if (const auto known = end_states_.find(array_id); known != end_states_.end())
    return known->second;
  WEFT_ASSIGN_OR_RETURN(const std::vector<Job> jobs, Ended({.id = array_id}));
  std::set<JobState> states;
  for (const Job& job : jobs) states.insert(job.state);
  return states;
}

void State::Put(Job job) {
  if (const Job* old = live_.FindJob(job.id); old == nullptr || old->state != job.state)
    batch_.changes.events.push_back(EventOf(job, now_));
  Replace(std::move(job));
}

void State::Replace(Job job) {
  const JobId id = job.id;
  const JobEntry* old = live_.jobs.Find(id.value());
  if (old != nullptr && IsSameToScheduler(old->job, job))
    return UpdateStarted(*old, std::move(job));
  const bool ends = HasEnded(job.state);
  if (old != nullptr || !ends) {
    UpdateArray(old == nullptr ? nullptr : &old->job, ends ? nullptr : &job);
  }
  if (job.IsArray() && !job.spec->mail_type.empty()) NoteEndState(job, old == nullptr);
  std::shared_ptr<const JobClass> known_class = old == nullptr ? nullptr : old->job_class;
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
  if (auto revived = ended_.extract(id)) KeepEarlierAttempt(std::move(revived.mapped()));
  changed_.insert(id);
  Insert(std::move(job), std::move(known_class));
}

void State::UpdateStarted(const JobEntry& old, Job job) {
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
    SetJobOnNode(job, slot, false);
    if (const auto index = live_.layout->FindNode(job.attempt->allocation->nodes[slot].node))
      scheduler_->ReleaseNode(id, *index);
  });
  // The job's exemption from preemption may be what has fallen due.
  if (old.wake <= now_) scheduler_->RequestPass();
  JobEntry entry = old;
  timers_.erase({entry.wake, id});
  entry.wake = NextDue(cluster().settings, job, now_);
  if (entry.wake != kNever) timers_.emplace(entry.wake, id);
  entry.job = std::move(job);
  live_.jobs.Set(id.value(), std::move(entry));
}

const std::string& State::HostListOf(const Job& job) {
  const auto [entry, is_new] = host_lists_.try_emplace(job.id);
  if (is_new) entry->second = job.attempt->allocation->HostList();
  return entry->second;
}

void State::Bill(const Job& job, Time until) {
  usage_tracker_->Bill(cluster().settings, job, *live_.jobs.Find(job.id.value())->charge, until);
}

Job State::Detach(Job job, const IndexSet& tasks) {
  if (tasks.empty()) return job;
  Job rest = *live_.FindJob(job.id);
  rest.array_tasks = rest.array_tasks.Minus(tasks);
  if (rest.array_tasks.empty() && job.id != job.array_id) return job;
  job.id = NewJobId();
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
    batch_.changes.removed.push_back(rest.id);
  } else {
    Put(std::move(rest));
  }
  return job;
}

absl::StatusOr<std::vector<Job>> State::Ended(const JobRef& ref) {
  // An id that is live, and no array's, has nothing in history.
  if (const Job* job = live_.FindJob(ref.id); job != nullptr && job->array_id != ref.id) {
    return std::vector<Job>();
  }
  WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, history_.Ended(ref));
  std::erase_if(jobs, [this](const Job& job) {
    return live_.FindJob(job.id) != nullptr || ended_.contains(job.id);
  });
  for (const auto& [id, job] : ended_) {
    if (PartNamed(ref, job)) jobs.push_back(job);
  }
  return jobs;
}

void State::AddSubmission(StoredSubmission submission) {
  if (!submission.idempotency_key.empty())
    keys_[{submission.uid, submission.idempotency_key}] = submission.id;
  batch_.changes.submissions.push_back(std::move(submission));
}

absl::StatusOr<JobId> State::FindSubmission(Uid uid, const std::string& key) {
  if (key.empty()) return kNoJob;
  if (const auto found = keys_.find({uid, key}); found != keys_.end()) return found->second;
  return history_.FindSubmission(uid, key);
}

std::vector<JobId> State::SingletonsOf(JobId submission) const {
  std::vector<JobId> found;
  for (auto each = singletons_.lower_bound({submission, kNoJob});
       each != singletons_.end() && each->first == submission; ++each)
    found.push_back(each->second);
  return found;
}

const Job* State::FirstDue() const {
  return NextWake() <= now_ ? live_.FindJob(timers_.begin()->second) : nullptr;
}

void State::Send(AgentId agent, Order order) {
  // An agent that is away is brought up to date when it says hello.
  if (agent == AgentId()) return;
  order.epoch = epoch_;
  batch_.orders.push_back({agent, std::move(order)});
}

BatchResult State::TakeBatchResult() {
  BatchResult outcome = std::exchange(batch_, {});
  ChangeSet& changes = outcome.changes;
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
  if (changes.edits_changed) changes.partition_edits = *live_.partition_edits;
  if (changes.reservations_changed) changes.reservations = *live_.reservations;
  if (std::exchange(stores_usage_, false)) {
    UsageBook stored_usage = usage_tracker_->usage().Stored();
    stored_usage.recent_runs = live_.run_times.Stored();
    changes.usage = std::make_shared<UsageBook>(std::move(stored_usage));
  }
  if (auto untold = dependents_.TakeUntold())
    changes.untold = std::make_shared<UntoldNews>(UntoldNews{*std::move(untold)});
  if (!changes.empty()) ++live_.sequence;
  changes.epoch = epoch_;
  changes.sequence = live_.sequence;
  changes.next_job_id = next_job_id_;
  return outcome;
}

Snapshot State::TakeSnapshot() {
  return {live_.sequence,
          live_.layout,
          live_.jobs.Snapshot(),
          live_.arrays.Snapshot(),
          live_.nodes.Snapshot(),
          scheduler_->plan(),
          live_.stored_accounts,
          live_.accounts,
          usage_tracker_->shares(),
          live_.reservations,
          live_.partition_edits,
          live_.began,
          live_.hosts,
          live_.run_times.Snapshot(),
          usage_tracker_->weighed_usage()};
}

}  // namespace weft
