// The waiting jobs by class, and one walk through them in order.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "sched/job_class.h"

namespace weft {

// Those of a class's open partitions in which its jobs have the same places.
using Choices = absl::InlinedVector<const PartitionChoice*, 2>;

class Line {
 public:
  explicit Line(const PrioritySettings& settings) : settings_(settings) {}

  // These return whether that changed anything.
  bool Add(const std::shared_ptr<const JobClass>& job_class, QueueKey key);
  bool Remove(const JobClass* job_class, QueueKey key);

  // Others are being stopped for this job, so it goes first for as long as it waits.
  void PutFirst(const JobClass* job_class, QueueKey key) { claimants_[key] = job_class; }
  bool IsFirst(QueueKey key) const { return claimants_.contains(key); }

  enum class Next : uint8_t { kJob, kClass, kStop };
  // Visits the jobs in order of place, each once for each of its Choices. The visitor may add and
  // remove jobs, and says whether the next job of the class is worth a visit.
  void Walk(const Shares& shares, Time now,
            absl::FunctionRef<Next(const JobClass&, const Choices&, const LinePlace&)> visit);

 private:
  struct Queue {
    std::shared_ptr<const JobClass> job_class;
    absl::btree_set<QueueKey> keys;
    absl::InlinedVector<size_t, 2> heads;
  };
  // A walk reads every head, so they lie together, with copies of what it needs of their queues.
  struct Head {
    Queue* queue;
    const JobClass* job_class;
    Choices choices;
    Ranking ranking;
    uint32_t number;  // Among those of its queue.
    std::optional<QueueKey> first;
  };
  struct Cursor {
    LinePlace place;
    size_t head;
    uint32_t number;

    bool operator<(const Cursor& other) const {
      return place < other.place || (!(other.place < place) && number < other.number);
    }
  };

  void UpdateHeads(const Queue& queue);
  void DropEmptyQueues();
  Cursor CursorAt(size_t head, QueueKey key, const Shares& shares, Time now) const;

  const PrioritySettings& settings_;
  // The order of these two decides nothing, since no two cursors are equal.
  absl::flat_hash_map<const JobClass*, std::unique_ptr<Queue>> queues_;
  std::deque<Head> heads_;
  std::map<QueueKey, const JobClass*> claimants_;
};

}  // namespace weft
