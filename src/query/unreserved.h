// What a reservation could take: whatever no job and no other reservation holds in its windows.
#pragma once

#include <set>
#include <vector>

#include "state/snapshot.h"

namespace weft {

class Unreserved {
 public:
  Unreserved(const Snapshot& live, const Reservation& reservation, Time now);

  // In the node's columns.
  Amounts On(NodeIndex index) const;
  bool HasRoomFor(NodeIndex index, const ReservedNode& part) const;
  // In the order of Settings::licenses.
  Amounts Licenses() const;

 private:
  const Layout& layout_;
  std::vector<Window> windows_;
  ResourcePlan resources_;
  std::set<NodeIndex> leased_;
};

}  // namespace weft
