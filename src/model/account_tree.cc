#include "model/account_tree.h"

#include <algorithm>
#include <tuple>

namespace weft {

HolderIndex AccountTree::FindAccount(Text name) const {
  const auto found = accounts.find(name);
  return found == accounts.end() ? kNoHolder : found->second;
}

HolderIndex AccountTree::FindQos(Text name) const {
  if (name.empty()) return kNoHolder;  // Only vacant entries have no name.
  const auto found = std::ranges::find(qos, name, &Qos::name);
  return found == qos.end() ? kNoHolder : static_cast<HolderIndex>(found - qos.begin());
}

const UserRecord* AccountTree::FindUser(Text name) const {
  const auto found = users.find(name);
  return found == users.end() ? nullptr : &found->second;
}

HolderIndex AccountTree::FindMember(Text user, Text account, Text partition) const {
  HolderIndex general = kNoHolder;
  const UserRecord* record = FindUser(user);
  if (record == nullptr) return general;
  for (const HolderIndex index : record->associations) {
    const Association& each = associations[index];
    if (each.account != account) continue;
    if (each.partition == partition) return index;
    if (each.partition.empty()) general = index;
  }
  return general;
}

bool AccountTree::IsWithin(HolderIndex association, Text account) const {
  for (; association != kNoHolder; association = associations[association].parent) {
    if (associations[association].account == account) return true;
  }
  return false;
}

std::vector<HolderIndex> AccountTree::InOrder() const {
  std::vector<HolderIndex> order;
  for (std::vector<HolderIndex> open = {0}; !open.empty();) {
    order.push_back(open.back());
    open.pop_back();
    std::vector<HolderIndex> children = associations[order.back()].children;
    std::ranges::sort(children, std::greater(), [this](HolderIndex index) {
      const Association& each = associations[index];
      return std::tuple(each.user.empty(), Text(each.account), Text(each.user),
                        Text(each.partition));
    });
    open.insert(open.end(), children.begin(), children.end());
  }
  return order;
}

}  // namespace weft
