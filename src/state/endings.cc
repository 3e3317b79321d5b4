#include "state/endings.h"

namespace weft {

Ending EndingOf(const Job& job) {
  return {job.id, job.array_id, job.array_tasks, job.state == JobState::kCompleted};
}

void Outcomes::Add(JobId target, const std::vector<Ending>& endings) {
  std::vector<IndexSet> succeeded = {succeeded_};
  std::vector<IndexSet> failed = {failed_};
  for (const Ending& ending : endings) {
    any_ended_ = true;
    any_failed_ |= !ending.succeeded;
    is_array_ |= ending.array_id == target;
    (ending.succeeded ? succeeded : failed).push_back(ending.tasks);
  }
  succeeded_ = IndexSet::Union(succeeded);
  failed_ = IndexSet::Union(failed);
}

bool Outcomes::AnyEnded(const JobRef& ref) const {
  if (ref.tasks.empty()) return any_ended_;
  return AnyFailed(ref) || (is_array_ && !Among(ref.tasks, true).empty());
}

bool Outcomes::AnyFailed(const JobRef& ref) const {
  return ref.tasks.empty() ? any_failed_ : is_array_ && !Among(ref.tasks, false).empty();
}

void RecentEndings::Add(uint64_t sequence, Ending ending) {
  constexpr size_t kRemembered = 32'768;
  endings_.emplace_back(sequence, std::move(ending));
  // The endings of the batch in progress are not in history yet, so all of them are kept.
  for (; endings_.size() > kRemembered && endings_.front().first < sequence; endings_.pop_front())
    forgotten_until_ = endings_.front().first;
}

bool RecentEndings::VisitAfter(uint64_t sequence,
                               absl::FunctionRef<void(const Ending&)> visit) const {
  if (sequence < forgotten_until_) return false;
  for (auto each = endings_.rbegin(); each != endings_.rend() && each->first > sequence; ++each)
    visit(each->second);
  return true;
}

}  // namespace weft
