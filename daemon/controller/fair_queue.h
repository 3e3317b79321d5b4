// A queue in which the senders take turns, so that a sender with many items barely delays the
// others.
#pragma once

#include <deque>
#include <map>
#include <utility>

namespace weft {

// Each sender's items leave in the order in which they were pushed.
template <typename Sender, typename Item>
class FairQueue {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  size_t CountOf(const Sender& sender) const {
    const auto found = items_.find(sender);
    return found == items_.end() ? 0 : found->second.size();
  }

  void Push(const Sender& sender, Item item) {
    const auto [items, is_new] = items_.try_emplace(sender);
    if (is_new) turns_.push_back(sender);
    items->second.push_back(std::move(item));
    ++size_;
  }

  // The queue must not be empty.
  Item Pop() {
    const auto items = items_.find(turns_.front());
    turns_.pop_front();
    Item item = std::move(items->second.front());
    items->second.pop_front();
    --size_;
    if (items->second.empty()) {
      items_.erase(items);
    } else {
      turns_.push_back(items->first);
    }
    return item;
  }

 private:
  std::map<Sender, std::deque<Item>> items_;
  std::deque<Sender> turns_;
  size_t size_ = 0;
};

}  // namespace weft
