// Which nodes a job gets, and how its tasks are divided among them.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "sched/placement/layout.h"
#include "sched/placement/shape.h"

namespace weft {

// What is free on a node for as long as the job would run. Empty if the node is not to be had.
using FreeOn = absl::FunctionRef<Amounts(NodeIndex)>;

// Takes the first nodes, by weight and then by name, that will do, and as few as the job allows.
// If the job fits at all, a placement is found, unless it has counted features or needs both a
// number of tasks and a number of GPUs from nodes that it may choose among; those are searched
// greedily. Where there are switches, it takes the fewest, and never nodes that none joins.
std::optional<Claim> Place(const Layout& layout, const Shape& shape, const NodePool& pool,
                           const NodeMask& only, FreeOn free);

// Tries each of the shape's pools in turn.
std::optional<Claim> Place(const Layout& layout, const Shape& shape, FreeOn free);

}  // namespace weft
