// The waiting jobs by shape and class, and one walk through them in order.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "sched/queue/job_class.h"

namespace weft {

// Those of a class's open partitions in which its jobs have the same places.
using Choices = absl::InlinedVector<const PartitionChoice*, 2>;

// The first job that has to wait in each holds a planned start.
using PartitionQueue = std::pair<const Partition*, ReservationId>;
inline PartitionQueue PartitionQueueOf(const PartitionChoice* choice) {
  return {choice->shape->partition, choice->shape->reservation_id};
}
bool HasLimits(const Choices& choices);

// The classes of one shape form a group, which a walk can pass over at once. Where places move, a
// walk first works out anew those of some groups, in turn; in a line of up to kRankedPerWalk
// classes, of all.
class JobQueue {
 public:
  static constexpr int64_t kRankedPerWalk = 1024;

  // These return whether that changed anything.
  bool Add(const std::shared_ptr<const JobClass>& job_class, QueueKey key);
  bool Remove(const JobClass* job_class, QueueKey key);
  // Others are being stopped for this job, so it goes first for as long as it waits.
  void PutFirst(const JobClass* job_class, QueueKey key) { claimants_[key] = job_class; }
  bool IsFirst(QueueKey key) const { return claimants_.contains(key); }

  // What is worth a visit after this job. A group's classes are alike in their shapes, in whether
  // they have limits, and in their QOS if they may preempt.
  // With kSkimGroup the walk goes on to the next group, and leaves the rest of this one to the
  // skim.
  enum class Next : uint8_t { kJob, kClass, kGroup, kSkimGroup, kStop };
  using Visitor = absl::FunctionRef<Next(const JobClass&, const Choices&, const QueueRank&)>;
  // Visits the jobs in order of place, each once for each of its Choices. The visitor may add and
  // remove jobs.
  void Walk(const PriorityContext& priorities, Visitor visit);
  // After a walk that took the jobs in order up to `reached`: visits those behind it in one group.
  // The groups take turns, so `groups()` calls see them all, however their places move meanwhile.
  void SkimNextGroup(const PriorityContext& priorities, const QueueRank& reached, Visitor visit);

  // As of the start of the walk.
  size_t partition_queues() const { return partition_queues_.size(); }
  size_t groups() const { return tops_.size(); }
  bool has_limits() const { return limited_groups_ > 0; }

 private:
  struct ClassQueue;
  struct Group;
  struct Head {
    ClassQueue* queue = nullptr;
    Choices choices;
    Ranking ranking;
    Group* group = nullptr;  // Null while it is not listed.
    QueueRank listed;
  };
  struct ClassQueue {
    std::shared_ptr<const JobClass> job_class;
    absl::btree_set<QueueKey> keys;
    absl::InlinedVector<Head, 1> heads;
    bool changed = false;
  };
  struct Cursor {
    QueueRank rank;
    Head* head;

    // Only the heads of one queue have equal places, and those lie in order.
    bool operator<(const Cursor& other) const {
      return rank < other.rank || (!(other.rank < rank) && head < other.head);
    }
  };
  using GroupKey = std::pair<absl::InlinedVector<std::pair<const Shape*, HolderIndex>, 1>, bool>;
  struct Group {
    absl::btree_set<Cursor> firsts;
    size_t position = 0;        // In turns_.
    uint64_t passed_in = 0;     // The number of a walk.
    bool left_to_skim = false;  // By that walk.
    std::list<Group*>::iterator skim_turn;
  };

  static GroupKey GroupKeyOf(const Choices& choices);
  void Touch(ClassQueue& queue);
  void Count(const Choices& choices, int sign);
  void List(Head& head, const QueueRank& rank);
  void Unlist(Head& head);
  void TakeInChanges(const PriorityContext& priorities);
  void Rank(Group& group, const PriorityContext& priorities);
  void RankSome(const PriorityContext& priorities);

  // The order of these two decides nothing.
  absl::flat_hash_map<const JobClass*, std::unique_ptr<ClassQueue>> queues_;
  absl::flat_hash_map<GroupKey, std::unique_ptr<Group>> groups_;
  // Changes wait here for the next walk, so that none disturbs this one.
  std::vector<ClassQueue*> changed_;
  absl::btree_set<Cursor> tops_;  // The first of each group.
  std::vector<Group*> turns_;
  size_t next_turn_ = 0;
  Time ranked_at_;
  uint64_t walks_ = 0;
  std::list<Group*> skim_turns_;  // The group that has waited longest to be skimmed is first.
  std::map<PartitionQueue, int> partition_queues_;
  int limited_groups_ = 0;
  std::map<QueueKey, const JobClass*> claimants_;
};

}  // namespace weft
