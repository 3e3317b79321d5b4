#include "query/reserved_gres.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "base/text.h"
#include "sched/placement/assignment.h"

namespace weft {
namespace {

// Adds up to `most` of the resource to `taken`, and returns how many that was.
int64_t TakeFromLots(const Layout& layout, NodeIndex index, const Amounts& free,
                     const ResourceCount& kind, int64_t most, Amounts& taken) {
  const NodeLayout& node = layout.node(index);
  int64_t got = 0;
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const GresLot& lot = node.gres[i];
    const Gres& gres = layout.cluster().nodes[index].gres[lot.position];
    if (!absl::EqualsIgnoreCase(gres.name, kind.name) ||
        (!kind.type.empty() && !absl::EqualsIgnoreCase(gres.type, kind.type)))
      continue;
    const size_t column = node.GresColumn(i);
    const int64_t more = std::min((free[column] - taken[column]) / lot.shares, most - got);
    taken[column] += more * lot.shares;
    got += more;
  }
  return got;
}

}  // namespace

Amounts TakeReservedGres(const Layout& layout, NodeIndex index, const Amounts& free,
                         std::vector<ResourceCount>& wanted) {
  Amounts taken(free.size());
  for (ResourceCount& each : wanted)
    each.count -= TakeFromLots(layout, index, free, each, each.count, taken);
  std::erase_if(wanted, [](const ResourceCount& each) { return each.count == 0; });
  return taken;
}

std::vector<GresAllocation> ReservedGresOf(const Layout& layout, NodeIndex index, Amounts taken) {
  return AssignIds(layout, {.node = index, .amounts = std::move(taken)}, {}).gres;
}

std::vector<ResourceCount> GresPerNode(std::vector<ResourceCount> total, size_t nodes) {
  for (ResourceCount& each : total) each.count = DivideUp(each.count, static_cast<int64_t>(nodes));
  return total;
}

absl::Status SpreadGres(const Layout& layout, const Unreserved& free,
                        std::vector<ResourceCount> wanted, std::vector<ReservedNode>& nodes) {
  if (wanted.empty()) return absl::OkStatus();
  struct Room {
    NodeIndex index;
    Amounts free;
    Amounts taken;
  };
  std::vector<Room> rooms;
  for (const ReservedNode& node : nodes) {
    const NodeIndex index = *layout.FindNode(node.name);
    rooms.push_back({index, free.On(index), Amounts(layout.node(index).capacity.size())});
  }
  for (ResourceCount& each : wanted) {
    // The second round gives out what the nodes with too little have left over.
    for (const bool evenly : {true, false}) {
      for (int64_t nodes_left = std::ssize(rooms); Room & room : rooms) {
        const int64_t most = evenly ? DivideUp(each.count, nodes_left--) : each.count;
        each.count -= TakeFromLots(layout, room.index, room.free, each, most, room.taken);
      }
    }
    if (each.count > 0) return RefuseForGres(each);
  }
  for (size_t i = 0; i < nodes.size(); ++i)
    nodes[i].gres = ReservedGresOf(layout, rooms[i].index, std::move(rooms[i].taken));
  return absl::OkStatus();
}

absl::Status RefuseForGres(const ResourceCount& missing) {
  return Refused("Requested nodes are busy: the reservation needs ", FormatAmount(missing.count),
                 " more of ", Printable(ResourceName(missing.name, missing.type)),
                 " than its nodes would have free");
}

}  // namespace weft
