#include "sched/line.h"

#include <queue>

namespace weft {

bool Line::Add(const std::shared_ptr<const JobClass>& job_class, QueueKey key) {
  if (job_class->Best().obstacle) return false;
  std::unique_ptr<Queue>& queue = queues_[job_class.get()];
  if (!queue) {
    queue = std::make_unique<Queue>();
    queue->job_class = job_class;
    for (const PartitionChoice* choice : job_class->OpenChoices()) {
      if (queue->heads.empty() || heads_.back().ranking != choice->ranking) {
        heads_.push_back({queue.get(),
                          job_class.get(),
                          {},
                          choice->ranking,
                          static_cast<uint32_t>(queue->heads.size())});
        queue->heads.push_back(heads_.size() - 1);
      }
      heads_.back().choices.push_back(choice);
    }
  }
  const bool added = queue->keys.insert(key).second;
  UpdateHeads(*queue);
  return added;
}

bool Line::Remove(const JobClass* job_class, QueueKey key) {
  const auto queue = queues_.find(job_class);
  if (queue == queues_.end() || queue->second->keys.erase(key) == 0) return false;
  UpdateHeads(*queue->second);
  return true;
}

void Line::UpdateHeads(const Queue& queue) {
  for (const size_t head : queue.heads)
    heads_[head].first = queue.keys.empty() ? std::nullopt : std::optional(*queue.keys.begin());
}

void Line::DropEmptyQueues() {
  std::vector<const JobClass*> emptied;
  size_t kept = 0;
  for (size_t index = 0; index < heads_.size(); ++index) {
    Head& head = heads_[index];
    if (!head.first) {
      emptied.push_back(head.job_class);
    } else if (kept++ != index) {
      head.queue->heads[head.number] = kept - 1;
      heads_[kept - 1] = std::move(head);
    }
  }
  heads_.resize(kept);
  for (const JobClass* job_class : emptied) queues_.erase(job_class);
  std::erase_if(claimants_, [this](const auto& entry) {
    return !queues_.contains(entry.second) || !queues_.at(entry.second)->keys.contains(entry.first);
  });
}

Line::Cursor Line::CursorAt(size_t head, QueueKey key, const Shares& shares, Time now) const {
  return {heads_[head].ranking.PlaceOf(key, settings_, shares, now), head, heads_[head].number};
}

void Line::Walk(const Shares& shares, Time now,
                absl::FunctionRef<Next(const JobClass&, const Choices&, const LinePlace&)> visit) {
  DropEmptyQueues();
  std::vector<Cursor> firsts;
  firsts.reserve(heads_.size());
  for (size_t head = 0; head < heads_.size(); ++head)
    firsts.push_back(CursorAt(head, *heads_[head].first, shares, now));
  for (const auto& [key, job_class] : claimants_) {
    for (const size_t head : queues_.at(job_class)->heads)
      firsts.emplace_back(CursorAt(head, key, shares, now)).place.set_has_victims();
  }
  std::sort(firsts.begin(), firsts.end());

  const auto goes_later = [](const Cursor& a, const Cursor& b) { return b < a; };
  std::priority_queue<Cursor, std::vector<Cursor>, decltype(goes_later)> followers;
  for (auto first = firsts.begin(); first != firsts.end() || !followers.empty();) {
    const bool follows = first == firsts.end() || (!followers.empty() && followers.top() < *first);
    const Cursor cursor = follows ? followers.top() : *first++;
    if (follows) followers.pop();
    // A start changes the queues, so a cursor holds a key rather than a position.
    const Head& head = heads_[cursor.head];
    const QueueKey& key = cursor.place.key();
    const Next next = head.first == key || head.queue->keys.contains(key)
                          ? visit(*head.job_class, head.choices, cursor.place)
                          : Next::kJob;
    if (next == Next::kStop) return;
    if (next == Next::kClass || cursor.place.has_victims()) continue;
    if (const auto following = head.queue->keys.upper_bound(key);
        following != head.queue->keys.end())
      followers.push(CursorAt(cursor.head, *following, shares, now));
  }
}

}  // namespace weft
