#include "query/dependency_targets.h"

#include <algorithm>
#include <set>

namespace weft {
namespace {

Time StartOrEnd(const Job& job) {
  if (job.attempt) return job.attempt->start_time;
  return HasEnded(job.state) ? job.end_time : kNever;
}

}  // namespace

absl::StatusOr<DependencyTargets> DependencyTargets::LookUp(const Snapshot& snapshot,
                                                            HistoryReader history,
                                                            const Dependencies& dependencies) {
  DependencyTargets targets;
  targets.sequence_ = snapshot.sequence;
  targets.dependencies_.any = dependencies.any;
  std::vector<Dependency>& terms = targets.dependencies_.terms;
  std::set<std::tuple<DependencyType, JobId, std::string, Duration>> seen;
  std::map<JobId, std::vector<size_t>> terms_of;
  for (const Dependency& term : dependencies.terms) {
    if (!seen.emplace(term.type, term.target.id, term.target.tasks.ToCompact(), term.delay).second)
      continue;
    if (term.type != DependencyType::kSingleton) terms_of[term.target.id].push_back(terms.size());
    terms.push_back(term);
  }
  targets.last_starts_.resize(terms.size());
  for (const auto& [target, target_terms] : terms_of)
    WEFT_RETURN_IF_ERROR(targets.LookUpTarget(snapshot, history, target, target_terms));
  return targets;
}

absl::Status DependencyTargets::LookUpTarget(const Snapshot& snapshot, HistoryReader history,
                                             JobId target, const std::vector<size_t>& terms) {
  std::vector<size_t> delayed;
  std::vector<uint32_t> bounds;
  bool whole = false;
  for (const size_t term : terms) {
    const IndexSet& tasks = dependencies_.terms[term].target.tasks;
    if (dependencies_.terms[term].delay > Duration()) delayed.push_back(term);
    whole |= tasks.empty();
    if (!whole) bounds.insert(bounds.end(), {tasks.front(), tasks.back()});
  }
  const auto note_start = [&](const Job& job) {
    for (const size_t term : delayed) {
      if (PartNamed(dependencies_.terms[term].target, job))
        last_starts_[term] = std::max(last_starts_[term], StartOrEnd(job));
    }
  };
  JobRef read{.id = target};
  if (!whole) {
    const auto [first, last] = std::ranges::minmax(bounds);
    WEFT_ASSIGN_OR_RETURN(read.tasks, IndexSet::Parse(absl::StrCat(first, "-", last)));
  }
  std::vector<Ending> endings;
  // A live job has nothing in history, unless its id is also that of an array.
  if (const Job* live = snapshot.FindJob(target); live == nullptr || live->array_id == target) {
    WEFT_RETURN_IF_ERROR(history({snapshot.sequence, read}, [&](const Job& job) {
      endings.push_back(EndingOf(job));
      note_start(job);
      return true;
    }));
  }
  outcomes_[target].Add(target, endings);
  if (delayed.empty()) return absl::OkStatus();
  for (const JobPart& part : snapshot.Named(read)) note_start(*snapshot.FindJob(part.id));
  for (const size_t term : delayed) {
    // No record was found, so the target was submitted after the snapshot was taken.
    if (last_starts_[term] == kNoTime) last_starts_[term] = kNever;
  }
  return absl::OkStatus();
}

void DependencyTargets::FollowChains(const Snapshot& snapshot) {
  std::set<JobId> whole;
  std::map<JobId, std::vector<IndexSet>> parts;
  std::set<JobId> seen;
  for (std::vector<const Dependencies*> open = {&dependencies_}; !open.empty();) {
    const Dependencies& next = *open.back();
    open.pop_back();
    for (const Dependency& term : next.terms) {
      const JobRef& ref = term.target;
      if (term.verdict != Verdict::kUnfulfilled || ref.id == kNoJob || whole.contains(ref.id))
        continue;
      if (ref.tasks.empty()) {
        whole.insert(ref.id);
      } else {
        parts[ref.id].push_back(ref.tasks);
      }
      for (const JobPart& part : snapshot.Named(ref)) {
        if (seen.insert(part.id).second) open.push_back(&snapshot.FindJob(part.id)->dependencies);
      }
    }
  }
  for (const auto& [id, sets] : parts) awaited_[id] = IndexSet::Union(sets);
  for (const JobId id : whole) awaited_[id] = {};
}

bool DependencyTargets::WaitsFor(const Job& job, const IndexSet& tasks) const {
  return std::ranges::any_of(std::array{job.id, job.array_id}, [&](JobId id) {
    const auto awaited = awaited_.find(id);
    if (awaited == awaited_.end()) return false;
    return awaited->second.empty() ||
           (id == job.array_id &&
            !awaited->second.Intersect(tasks.empty() ? job.array_tasks : tasks).empty());
  });
}

absl::Status DependencyTargets::CatchUp(const Snapshot& live, const RecentEndings& recent) {
  if (outcomes_.empty()) return absl::OkStatus();
  std::map<JobId, std::vector<Ending>> new_endings;
  const bool complete = recent.VisitAfter(sequence_, [&](const Ending& ending) {
    for (const JobId id : {ending.id, ending.array_id}) {
      if (outcomes_.contains(id) && live.FindJob(ending.id) == nullptr)
        new_endings[id].push_back(ending);
    }
  });
  if (!complete)
    return absl::UnavailableError(
        "Resource temporarily unavailable: too many jobs ended while the dependency was looked up");
  sequence_ = live.sequence;
  for (const auto& [target, endings] : new_endings) outcomes_.at(target).Add(target, endings);
  for (const Dependency& term : dependencies_.terms) {
    const JobRef& ref = term.target;
    if (ref.id != kNoJob && !OutcomesOf(ref.id).AnyEnded(ref) && !live.AnyNamed(ref))
      return Invalid("Job dependency problem: there has never been a job ", ref.ToString(),
                     live.cluster().settings.retention.jobs.purge_after == kUnlimited
                         ? ""
                         : ", or its record has been purged (PurgeJobAfter)");
  }
  return absl::OkStatus();
}

}  // namespace weft
