#include "state/dependent_index.h"

namespace weft {

absl::Status DependentIndex::ReadUntold(History& history) {
  for (; !unread_.empty(); unread_.erase(unread_.begin())) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Job> ended, history.Ended({.id = *unread_.begin()}));
    std::ranges::transform(ended, std::back_inserter(NewsOf(*unread_.begin())), EndingOf);
  }
  return absl::OkStatus();
}

void DependentIndex::Watch(const Job& job) {
  for (const Dependency& term : job.dependencies.terms) {
    if (term.verdict == Verdict::kUnfulfilled && term.target.id != kNoJob &&
        term.not_before == kNoTime)
      dependents_.emplace(term.target.id, job.id);
  }
}

std::vector<Ending>& DependentIndex::NewsOf(JobId target) {
  const auto [news, is_new] = news_.try_emplace(target);
  if (is_new) turns_.push_back(target);
  return news->second;
}

void DependentIndex::Announce(const Job& job) {
  const auto announce_to = [&](JobId target) {
    const auto first = dependents_.lower_bound({target, kNoJob});
    if (first == dependents_.end() || first->first != target) return;
    std::vector<Ending>& endings = NewsOf(target);
    if (HasEnded(job.state)) endings.push_back(EndingOf(job));
  };
  announce_to(job.id);
  if (job.SubmissionId() != job.id) announce_to(job.SubmissionId());
}

void DependentIndex::BeginTelling(const Snapshot& live) {
  const JobId target = turns_.front();
  turns_.pop_front();
  std::vector<Ending> endings = std::move(news_.extract(target).mapped());
  // A job that has been requeued since has not ended after all.
  std::erase_if(endings, [&live](const Ending& each) { return live.FindJob(each.id) != nullptr; });
  telling_ = {.target = target};
  telling_->outcomes.Add(target, endings);
}

std::optional<DependentIndex::Message> DependentIndex::NextMessage(const Snapshot& live) {
  for (; HasNews(); telling_.reset()) {
    if (!telling_) BeginTelling(live);
    const JobId target = telling_->target;
    const auto next = dependents_.upper_bound({target, telling_->last_told});
    if (next == dependents_.end() || next->first != target) continue;
    const JobId dependent = telling_->last_told = next->second;
    const bool is_latest = !HasLaterNews(target);
    if (live.FindJob(dependent) == nullptr || (is_latest && !live.AnyNamed({.id = target})))
      dependents_.erase(next);
    return Message{dependent, target, telling_->outcomes, is_latest};
  }
  return std::nullopt;
}

std::optional<std::vector<JobId>> DependentIndex::TakeUntold() {
  std::vector<JobId> untold(unread_.begin(), unread_.end());
  if (telling_) untold.push_back(telling_->target);
  untold.insert(untold.end(), turns_.begin(), turns_.end());
  if (untold == stored_) return std::nullopt;
  return stored_ = std::move(untold);
}

}  // namespace weft
