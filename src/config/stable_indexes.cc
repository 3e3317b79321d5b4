#include "config/stable_indexes.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace weft {
namespace {

// For each index in the fresh tree, the index that the entry is to have.
using Renumbering = std::vector<HolderIndex>;

// Hands out the indexes that no surviving entry keeps: first the gaps, then those past the end.
class FreeIndexes {
 public:
  FreeIndexes(size_t previous_size, const Renumbering& kept)
      : end_(static_cast<HolderIndex>(previous_size)) {
    std::vector<bool> is_kept(previous_size);
    for (const HolderIndex index : kept) {
      if (index != kNoHolder) is_kept[index] = true;
    }
    for (HolderIndex index = 0; index < end_; ++index) {
      if (!is_kept[index]) gaps_.insert(gaps_.end(), index);
    }
  }

  HolderIndex TakeAtLeast(HolderIndex least) {
    const auto gap = gaps_.lower_bound(least);
    return gap == gaps_.end() ? end_++ : gaps_.extract(gap).value();
  }

 private:
  std::set<HolderIndex> gaps_;
  HolderIndex end_;
};

// Returns kNoHolder if the tree has no association of that account, user and partition.
HolderIndex FindSameAssociation(const AccountTree& tree, const Association& association) {
  if (association.user.empty()) return tree.FindAccount(association.account);
  const HolderIndex found =
      tree.FindMember(association.user, association.account, association.partition);
  return found != kNoHolder && tree.associations[found].partition == association.partition
             ? found
             : kNoHolder;
}

Renumbering NumberAssociations(const AccountTree& previous, const AccountTree& next) {
  Renumbering numbers;
  for (const Association& each : next.associations)
    numbers.push_back(FindSameAssociation(previous, each));
  FreeIndexes free(previous.associations.size(), numbers);
  // The root is always at zero, and each parent is numbered before its children.
  for (size_t i = 1; i < numbers.size(); ++i) {
    const HolderIndex parent = numbers[next.associations[i].parent];
    if (numbers[i] == kNoHolder || numbers[i] < parent) numbers[i] = free.TakeAtLeast(parent + 1);
  }
  return numbers;
}

Renumbering NumberQos(const AccountTree& previous, const AccountTree& next) {
  Renumbering numbers;
  for (const Qos& each : next.qos) numbers.push_back(previous.FindQos(each.name));
  FreeIndexes free(previous.qos.size(), numbers);
  for (HolderIndex& number : numbers) {
    if (number == kNoHolder) number = free.TakeAtLeast(0);
  }
  return numbers;
}

void Renumber(const Renumbering& numbers, std::vector<HolderIndex>& references) {
  for (HolderIndex& index : references) index = numbers[index];
}

template <typename Entry>
void MoveEntries(const Renumbering& numbers, const Entry& vacant, std::vector<Entry>& entries) {
  std::vector<Entry> moved(std::ranges::max(numbers) + 1, vacant);
  for (size_t i = 0; i < entries.size(); ++i) moved[numbers[i]] = std::move(entries[i]);
  entries = std::move(moved);
}

}  // namespace

AccountTree KeepIndexes(const AccountTree& previous, AccountTree next) {
  const Renumbering associations = NumberAssociations(previous, next);
  for (Association& each : next.associations) {
    if (each.parent != kNoHolder) each.parent = associations[each.parent];
    Renumber(associations, each.children);
  }
  for (auto& [name, index] : next.accounts) index = associations[index];
  for (auto& [name, user] : next.users) Renumber(associations, user.associations);
  // With no shares of its own and no user, a vacant association takes no part in fairshare.
  MoveEntries(associations, Association{.parent = 0, .shares_of_parent = true}, next.associations);

  const Renumbering qos = NumberQos(previous, next);
  for (Qos& each : next.qos) Renumber(qos, each.preempts);
  MoveEntries(qos, Qos(), next.qos);
  return next;
}

}  // namespace weft
