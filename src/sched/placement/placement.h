// Which nodes a job gets, and how its tasks are divided among them.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "sched/placement/layout.h"
#include "sched/placement/shape.h"

namespace weft {

// What is free on a node for as long as the job would run. Empty if the node is unavailable.
using FreeOn = absl::FunctionRef<Amounts(NodeIndex)>;

// Places a job on those nodes of `pool` that are in `only`. Takes the first nodes that fit, by
// weight and then by name, and as few as the job allows. With a topology, uses the fewest switches,
// and never combines nodes that no switch connects. If any placement exists, one is found, except
// in two cases that are searched greedily: a constraint with counts, and a job that needs both a
// total of tasks and a total of GPUs from nodes of its choice.
std::optional<Claim> Place(const Layout& layout, const Shape& shape, const NodePool& pool,
                           const NodeMask& only, FreeOn free);

// Tries each of the shape's pools in turn.
std::optional<Claim> Place(const Layout& layout, const Shape& shape, FreeOn free);

}  // namespace weft
