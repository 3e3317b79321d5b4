// Chooses the GPUs and other generic resources of a reservation.
#pragma once

#include <vector>

#include "query/unreserved.h"

namespace weft {

// Takes as much as it can of each of `wanted` from what `free` has of the node, and leaves in
// `wanted` only what is still missing. Returns what it took, in the node's columns.
Amounts TakeReservedGres(const Layout& layout, NodeIndex index, const Amounts& free,
                         std::vector<ResourceCount>& wanted);

// The record of amounts that TakeReservedGres has returned.
std::vector<GresAllocation> ReservedGresOf(const Layout& layout, NodeIndex index, Amounts taken);

// Each count divided among so many nodes, rounded up.
std::vector<ResourceCount> GresPerNode(std::vector<ResourceCount> total, size_t nodes);

// Gives the nodes `wanted` between them, as evenly as what is free on each allows.
absl::Status SpreadGres(const Layout& layout, const Unreserved& free,
                        std::vector<ResourceCount> wanted, std::vector<ReservedNode>& nodes);

// The refusal of a reservation that could not get `missing`.
absl::Status RefuseForGres(const ResourceCount& missing);

}  // namespace weft
