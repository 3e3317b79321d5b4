// The part of JobTable that enters a record in every index, and takes it out again.
#include <algorithm>

#include "absl/hash/hash.h"
#include "base/text.h"
#include "state/job_table.h"
#include "state/resumers.h"
#include "state/timing.h"

namespace weft {

namespace {

// Whether the classes agree in all that EnterPending copies into a job, counts for it, or decides.
bool AreSameToJobs(const JobClass& before, const JobClass& after) {
  const PartitionChoice& was = before.Best();
  const PartitionChoice& is = after.Best();
  if (before.request != after.request || before.counters != after.counters ||
      before.AccrueLimits() != after.AccrueLimits() ||
      (was.obstacle == nullptr) != (is.obstacle == nullptr))
    return false;
  return is.shape == nullptr || (was.shape != nullptr && was.fit->footprint == is.fit->footprint &&
                                 was.shape->demand.time_limit == is.shape->demand.time_limit);
}

}  // namespace

void JobTable::Build(std::vector<Job> jobs) {
  classes_.Clear();
  job_index_ = {};
  accruals_ = {};
  by_name_.clear();
  timers_.clear();
  yielded_.clear();
  resumers_.clear();
  singletons_.clear();
  reservation_uses_.clear();
  TrackReservations();
  live_.jobs = {};
  live_.arrays = {};
  std::map<JobId, ArrayEntry> arrays;
  if (!std::ranges::is_sorted(jobs, {}, &Job::id)) std::ranges::sort(jobs, {}, &Job::id);
  for (const Job& job : jobs) {
    if (!job.IsArray()) continue;
    arrays[job.array_id].Add(job.id, job.array_tasks);
    arrays[job.array_id].started += HoldsNodes(job.state) ? 1 : 0;
  }
  for (auto& [id, array] : arrays) live_.arrays.Set(id.value(), std::move(array));
  for (Job& job : jobs) Insert(std::move(job), nullptr);
  PutPreemptorsFirst();
}

std::vector<Job> JobTable::EraseAll(std::vector<JobId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  std::vector<Job> jobs;
  jobs.reserve(ids.size());
  for (const JobId id : ids) {
    jobs.push_back(*live_.FindJob(id));
    Erase(id);
  }
  return jobs;
}

void JobTable::InsertAll(std::vector<Job> jobs) {
  if (jobs.empty()) return;
  for (Job& job : jobs) Insert(std::move(job), nullptr);
  PutPreemptorsFirst();
}

std::vector<JobId> JobTable::RenewClasses(const std::vector<ClassId>& ids) {
  std::vector<JobId> affected;
  for (const ClassId id : ids) {
    const std::shared_ptr<const JobClass> before = *live_.classes.Find(id);
    auto after = tables_.classifier->ClassOf(*live_.FindJob(job_index_.FirstIn(id)));
    if (AreSameToJobs(*before, *after)) {
      tables_.scheduler->ReplaceClass(before.get(), after);
      classes_.Replace(id, std::move(after));
    } else {
      std::ranges::copy(job_index_.WaitingIn(id), std::back_inserter(affected));
    }
  }
  return affected;
}

void JobTable::PutPreemptorsFirst() {
  for (const Job* victim : live_.StartedJobs()) {
    const JobEntry* waiting = live_.jobs.Find(victim->attempt->preempted_by.value());
    if (waiting != nullptr && waiting->class_id != kNoClass && !waiting->job.WaitsToResume() &&
        victim->state != JobState::kSuspended)
      tables_.scheduler->PutFirst(live_.ClassOf(*waiting).get(), KeyOf(waiting->job));
  }
}

void JobTable::Insert(Job job, std::shared_ptr<const JobClass> known_class) {
  ShareSpec(job);
  JobEntry entry{.job = std::move(job)};
  const Job& stored = entry.job;
  if (stored.state == JobState::kPending) {
    EnterPending(entry, std::move(known_class));
  } else {
    EnterStarted(entry);
  }
  tables_.usage->Count(live_, entry, 1);
  job_index_.Add(entry);
  CountInReservation(stored, 1);
  entry.wake = NextDue(live_.cluster(), stored, tables_.now);
  if (entry.wake != kNever) timers_.emplace(entry.wake, stored.id);
  by_name_.insert(NameKeyOf(stored));
  if (MayBeResumer(stored)) resumers_.insert(stored.id);
  const JobId id = stored.id;
  live_.jobs.Set(id.value(), std::move(entry));
}

// Under an accrue limit, a job gets its accrue_time only when its turn comes.
void JobTable::SettleAccrueTime(Job& job, const JobClass& job_class) {
  const std::vector<AccrueLimit>& limits = job_class.AccrueLimits();
  const bool is_limited = !limits.empty();
  if (live_.cluster().settings.priority.accrue_always) {
    job.accrue_time = job.submit_time;
  } else if (job.hold != Hold::kNone || job.dependencies.Overall() != Verdict::kSatisfied ||
             (is_limited && job.begin_time > tables_.now)) {
    job.accrue_time = kNoTime;
  } else if (is_limited) {
    if (job.accrue_time > tables_.now) job.accrue_time = kNoTime;
    accruals_.Add(job, limits);
  } else if (job.accrue_time == kNoTime || job.accrue_time > tables_.now ||
             job.begin_time > tables_.now) {
    job.accrue_time = std::max(job.begin_time, tables_.now);
  }
}

void JobTable::EnterPending(JobEntry& entry, std::shared_ptr<const JobClass> known_class) {
  Job& job = entry.job;
  entry.class_id = classes_.Add(tables_.classifier->ClassOf(job, std::move(known_class)));
  const JobClass& job_class = *live_.ClassOf(entry);
  const Time accrued_since = job.accrue_time;
  SettleAccrueTime(job, job_class);
  // An edit of the limits enters a job without storing it.
  if ((accrued_since == kNoTime) != (job.accrue_time == kNoTime)) changed_.insert(job.id);
  job.request = job_class.request;
  if (const PartitionChoice& best = job_class.Best(); best.shape != nullptr) {
    job.requested = best.fit->footprint;
    job.time_limit = best.shape->demand.time_limit;
  }
  if (std::ranges::any_of(job.dependencies.terms, [](const Dependency& term) {
        return term.type == DependencyType::kSingleton && term.verdict == Verdict::kUnfulfilled;
      }))
    singletons_.emplace(job.SubmissionId(), job.id);
  UpdateQueue(entry);
}

void JobTable::EnterStarted(JobEntry& entry) {
  const Job& job = entry.job;
  const Attempt& attempt = *job.attempt;
  entry.charge = std::make_shared<Charge>(ChargeOf(
      *live_.layout,
      tables_.classifier->LimitsIn(AssociationKeyOf(*job.spec), attempt.allocation->partition),
      job));
  using enum RunningJob::Stage;
  const bool preempted = attempt.preempted_by != kNoJob;
  const bool yielded =
      preempted && job.state == JobState::kSuspended && attempt.preempt_time == kNoTime;
  if (yielded) yielded_.insert(job.id);
  const RunningJob::Stage stage = yielded                                           ? kYielded
                                  : preempted || job.state == JobState::kCompleting ? kLeaving
                                                                                    : kRunning;
  // A job that has not begun cannot be suspended.
  const bool is_exempt = attempt.phase == Phase::kBooting &&
                         entry.charge->effective->preemptibility.mode == PreemptMode::kSuspend;
  tables_.scheduler->AddRunning(
      job.id, {ClaimOf(live_, job), ExpectedEnd(job, tables_.now), entry.charge->effective, stage,
               job.SubmissionId(), attempt.priority, attempt.allocation->billing,
               tables_.now - job.Elapsed(tables_.now), is_exempt ? kNever : attempt.exempt_until,
               job.request->vacate_time});
  nodes_.SetJobOnNodes(job, true);
}

void JobTable::Erase(JobId id) {
  const JobEntry& entry = *live_.jobs.Find(id.value());
  if (entry.job.state == JobState::kPending) {
    tables_.scheduler->Dequeue(live_.ClassOf(entry).get(), KeyOf(entry.job));
    if (entry.job.IsHet()) tables_.scheduler->RequestPass();
    singletons_.erase({entry.job.SubmissionId(), id});
    accruals_.Remove(entry.job, live_.ClassOf(entry)->AccrueLimits());
  } else {
    tables_.scheduler->Release(id);
    nodes_.SetJobOnNodes(entry.job, false);
  }
  tables_.usage->Count(live_, entry, -1);
  if (entry.class_id != kNoClass) classes_.Remove(entry.class_id);
  job_index_.Remove(entry);
  CountInReservation(entry.job, -1);
  yielded_.erase(id);
  if (resumers_.erase(id) > 0) tables_.scheduler->RequestPass();
  host_lists_.erase(id);
  timers_.erase({entry.wake, id});
  by_name_.erase(NameKeyOf(entry.job));
  live_.jobs.Erase(id.value());
}

void JobTable::UpdateQueue(const JobEntry& entry) {
  const Job& job = entry.job;
  // A heterogeneous job's leader stands in the queue for all its components. A job that waits to
  // resume comes before the queue.
  if (job.spec->het.offset > 0 || job.WaitsToResume()) return tables_.scheduler->RequestPass();
  if (live_.IsEligible(entry, tables_.now)) {
    tables_.scheduler->Enqueue(live_.ClassOf(entry), KeyOf(job));
  } else {
    tables_.scheduler->Dequeue(live_.ClassOf(entry).get(), KeyOf(job));
  }
}

// `before` and `after` are null where the record is not live.
void JobTable::UpdateArray(const Job* before, const Job* after) {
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

// Lets equal specs share one object. A spec is most of a job's memory, and a user's jobs often
// differ only in their requests.
void JobTable::ShareSpec(Job& job) {
  constexpr size_t kRemembered = 16'384;
  if (specs_.size() == kRemembered) specs_.clear();
  const JobSpec& spec = *job.spec;
  std::shared_ptr<const JobSpec>& known = specs_[absl::HashOf(
      spec.owner.uid, spec.name, spec.arguments, spec.work_dir, spec.output, spec.submit_line)];
  if (known != job.spec && known && *known == spec) job.spec = known;
  known = job.spec;
}

JobTable::NameKey JobTable::NameKeyOf(const Job& job) {
  return {job.spec->owner.uid, job.spec->name, job.state == JobState::kPending, job.SubmissionId(),
          job.id};
}

JobId JobTable::FirstOfName(const JobSpec& spec) const {
  const auto first = by_name_.lower_bound({spec.owner.uid, spec.name, false, kNoJob, kNoJob});
  if (first == by_name_.end()) return kNoJob;
  const auto& [uid, name, pending, submission, id] = *first;
  return uid == spec.owner.uid && name == spec.name ? submission : kNoJob;
}

std::vector<JobId> JobTable::SingletonsOf(JobId submission) const {
  std::vector<JobId> found;
  for (auto each = singletons_.lower_bound({submission, kNoJob});
       each != singletons_.end() && each->first == submission; ++each)
    found.push_back(each->second);
  return found;
}

void JobTable::CountInReservation(const Job& job, int sign) {
  if (job.request->reservation.empty()) return;
  for (const std::string& name : SplitList(job.request->reservation)) {
    ReservationUse& use = reservation_uses_[name];
    use = {use.jobs + sign, tables_.now};
  }
}

void JobTable::TrackReservations() {
  std::map<std::string, ReservationUse> before = std::exchange(reservation_uses_, {});
  for (const Reservation& each : *live_.reservations) {
    if (each.purge_after == Duration()) continue;
    reservation_uses_[each.name] =
        before.try_emplace(each.name, ReservationUse{0, tables_.now}).first->second;
  }
  for (const auto& [name, use] : before) {
    if (use.jobs > 0) reservation_uses_[name] = use;
  }
}

Time JobTable::IdleSince(const std::string& reservation) const {
  const ReservationUse& use = reservation_uses_.at(reservation);
  return use.jobs > 0 ? kNever : use.changed_at;
}

const Job* JobTable::FirstDue() const {
  return NextWake() <= tables_.now ? live_.FindJob(timers_.begin()->second) : nullptr;
}

const std::string& JobTable::HostListOf(const Job& job) {
  const auto [entry, is_new] = host_lists_.try_emplace(job.id);
  if (is_new) entry->second = job.attempt->allocation->HostList();
  return entry->second;
}

}  // namespace weft
