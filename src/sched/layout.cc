#include "sched/layout.h"

#include <algorithm>

namespace weft {

std::optional<size_t> NodeLayout::CapColumn(const Partition* partition) const {
  const auto found = std::ranges::find(capping_partitions, partition);
  if (found == capping_partitions.end()) return std::nullopt;
  return GresColumn(gres.size()) + static_cast<size_t>(found - capping_partitions.begin());
}

Layout::Layout(Cluster cluster) : cluster_(std::move(cluster)) {
  nodes_.reserve(cluster_.nodes.size());
  for (const Node& node : cluster_.nodes) nodes_.push_back(LayOut(node));
  for (const Partition& partition : cluster_.partitions) {
    if (partition.max_cpus_per_node == 0) continue;
    for (const NodeIndex index : partition.nodes) {
      nodes_[index].capping_partitions.push_back(&partition);
      nodes_[index].capacity.push_back(partition.max_cpus_per_node);
    }
  }
}

NodeLayout Layout::LayOut(const Node& node) {
  NodeLayout layout;
  // A bare CPUs=128 reads as 128 sockets of one core, which need not be told apart.
  layout.pools = node.cores_per_socket > 1 ? node.sockets : 1;
  layout.cpus_per_core = node.CpusPerCore();
  const Granularity granularity = cluster_.settings.granularity;
  if (granularity != Granularity::kThread) {
    layout.cpus_per_unit =
        layout.cpus_per_core * (granularity == Granularity::kSocket ? node.cores_per_socket : 1);
  }
  layout.counts_memory = cluster_.settings.memory_policy != MemoryPolicy::kLimitOnly;
  layout.capacity.assign(layout.pools, node.cpus / layout.pools / layout.cpus_per_unit);
  layout.capacity.push_back(node.memory.value() - node.reserved_memory.value());
  for (const Gres& gres : node.gres) {
    for (const std::string& word : {gres.name, gres.type}) {
      if (std::ranges::find(words_, word) == words_.end()) words_.push_back(word);
    }
    layout.gres.push_back(KindOf({gres.name, gres.type}));
    layout.capacity.push_back(gres.count);
  }
  return layout;
}

GresKind Layout::KindOf(const ResourceCount& gres) const {
  const auto number = [this](const std::string& word) {
    const auto found = std::ranges::find(words_, word);
    return found == words_.end() ? GresKind::kUnknown : static_cast<int>(found - words_.begin());
  };
  return {.name = number(gres.name), .type = number(gres.type)};
}

Amounts Layout::LicenseAmounts(const std::vector<ResourceCount>& licenses) const {
  Amounts amounts;
  if (licenses.empty()) return amounts;
  for (const ResourceCount& pool : cluster_.settings.licenses) {
    const auto held = std::ranges::find(licenses, pool.name, &ResourceCount::name);
    amounts.push_back(held == licenses.end() ? 0 : held->count);
  }
  return amounts;
}

Amounts Layout::AmountsOf(NodeIndex index, const NodeAllocation& held, const Partition* partition,
                          bool with_cpus) const {
  const NodeLayout& layout = nodes_[index];
  Amounts amounts(layout.capacity.size());
  if (with_cpus) {
    int64_t last_unit = -1;
    held.cpus.ForEach([&](uint32_t cpu) {
      const int64_t unit = cpu / layout.cpus_per_unit;
      const auto pool = static_cast<size_t>(unit / layout.UnitsPerPool());
      if (std::exchange(last_unit, unit) != unit && pool < layout.pools) ++amounts[pool];
    });
    if (const auto column = layout.CapColumn(partition)) amounts[*column] = held.cpus.size();
  }
  if (layout.counts_memory) amounts[layout.MemoryColumn()] = held.memory.value();
  for (const GresAllocation& gres : held.gres) {
    if (const auto position = FindGres(cluster_.nodes[index], gres)) {
      amounts[layout.GresColumn(*position)] += gres.count;
    }
  }
  return amounts;
}

Claim Layout::ClaimOf(const Allocation& allocation, bool with_cpus) const {
  Claim claim{.shares = {}, .licenses = LicenseAmounts(allocation.licenses)};
  const Partition* partition = cluster_.FindPartition(allocation.partition);
  for (const NodeAllocation& held : allocation.nodes) {
    if (const auto index = cluster_.FindNode(held.node)) {
      claim.shares.push_back({*index, held.tasks, held.usable_cpus, held.memory,
                              AmountsOf(*index, held, partition, with_cpus)});
    }
  }
  return claim;
}

std::optional<size_t> FindGres(const Node& node, const GresAllocation& held) {
  std::optional<size_t> found;
  for (size_t i = 0; i < node.gres.size(); ++i) {
    const Gres& gres = node.gres[i];
    if (gres.name != held.name) continue;
    if (gres.type == held.type) return i;
    // Its type was renamed while the job ran, and the device is as busy as before.
    if (held.devices.empty() || std::ranges::binary_search(gres.devices, held.devices.front()))
      found = i;
  }
  return found;
}

}  // namespace weft
