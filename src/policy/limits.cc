#include "policy/limits.h"

#include <algorithm>

#include "base/text.h"

namespace weft {

std::optional<Obstacle> CheckLimits(const Partition& partition, const ResourceRequest& request,
                                    const Demand& demand, const LimitDefaults& limit_defaults) {
  using enum Obstacle::Kind;
  if (demand.time_limit > partition.max_time && !request.time_limit_by_admin &&
      !limit_defaults.lifts_time_limit) {
    return Obstacle{
        kLimit, "PartitionTimeLimit",
        "Requested time limit is invalid (missing or exceeds some limit)",
        absl::StrCat("the job asks for ", FormatClock(demand.time_limit), ", but partition ",
                     partition.name, " allows at most ", FormatClock(partition.max_time))};
  }
  const auto node_limit = [&](Text verb, size_t limit) {
    return Obstacle{kLimit, "PartitionNodeLimit", "Node count specification invalid",
                    absl::StrCat("the job asks for ", Plural(demand.min_nodes, "node"),
                                 ", but partition ", partition.name, verb, limit)};
  };
  if (partition.max_nodes > 0 && demand.min_nodes > partition.max_nodes &&
      !limit_defaults.lifts_max_nodes)
    return node_limit(" allows at most ", partition.max_nodes);
  if (demand.max_nodes < partition.min_nodes && !limit_defaults.lifts_min_nodes)
    return node_limit(" requires at least ", partition.min_nodes);
  if (demand.min_nodes > partition.nodes.size()) {
    Obstacle obstacle = node_limit(" has only ", partition.nodes.size());
    obstacle.is_oversized = true;
    return obstacle;
  }

  const Mib memory = demand.MemoryFor(demand.CpusOn(demand.min_task_groups, 0),
                                      demand.GpusOn(demand.min_task_groups, 0));
  if (demand.max_memory_per_node > Mib() && memory > demand.max_memory_per_node) {
    return Obstacle{
        kLimit, "MaxMemPerLimit", "Memory required by task is not available",
        absl::StrCat("the job asks for ", FormatSize(memory), " on a node, but partition ",
                     partition.name, " allows at most ", FormatSize(demand.max_memory_per_node))};
  }
  return std::nullopt;
}

std::optional<Obstacle> CheckGresRules(const Partition& partition, const Footprint& footprint) {
  for (const bool required : {true, false}) {
    for (const std::string& name : required ? partition.required_gres : partition.denied_gres) {
      if ((std::ranges::count(footprint.gres, name, &ResourceCount::name) > 0) == required)
        continue;
      return Obstacle{
          Obstacle::Kind::kImpossible, "BadConstraints",
          "Invalid generic resource (gres) specification",
          absl::StrCat(
              "partition ", partition.name, " is only for jobs that ask for ",
              required ? absl::StrCat("a ", name, ", as with --gres=", name, ":1") : "no " + name)};
    }
  }
  return std::nullopt;
}

std::optional<Obstacle> CheckOpen(const Partition& partition) {
  if (partition.state == PartitionState::kUp || partition.state == PartitionState::kDrain)
    return std::nullopt;
  return Obstacle{Obstacle::Kind::kClosed,
                  partition.state == PartitionState::kDown ? "PartitionDown" : "PartitionInactive",
                  "",
                  absl::StrCat("partition ", partition.name, " is in state ",
                               PartitionStateName(partition.state))};
}

}  // namespace weft
