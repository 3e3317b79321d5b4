#include "sched/placement/layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "model/devices.h"
#include "policy/billing.h"
#include "sched/placement/cluster_comparison.h"

namespace weft {

namespace {

void AddColumns(const Partition& partition, const Node& node, NodeLayout& layout) {
  PartitionColumns columns{.partition = &partition, .exclusive_user = partition.exclusive_user};
  Amounts& capacity = layout.capacity;
  if (partition.max_cpus_per_node > 0) {
    columns.cap = capacity.size();
    capacity.push_back(partition.max_cpus_per_node);
  }
  if (const std::vector<uint32_t>& caps = partition.max_cpus_per_socket; !caps.empty()) {
    columns.socket_caps = capacity.size();
    capacity.resize(capacity.size() + layout.pools);
    for (size_t socket = 0; socket < node.sockets; ++socket)
      capacity[*columns.socket_caps + (socket % layout.pools)] +=
          std::min(caps[std::min(socket, caps.size() - 1)], node.cpus / node.sockets);
  }
  if (partition.jobs_per_core > 1) {
    columns.shared_cpus = capacity.size();
    capacity.push_back(int64_t{node.EffectiveCpus()} * partition.jobs_per_core);
  }
  if (columns.cap || columns.socket_caps || columns.shared_cpus || columns.exclusive_user)
    layout.partitions.push_back(columns);
}

std::optional<uint32_t> SocketNear(const Node& node, uint32_t gpu) {
  const Device* device = FindDevice(node.devices, kGpu, gpu);
  if (device == nullptr || device->cores.empty()) return std::nullopt;
  const uint32_t socket = device->cores.front() / node.cores_per_socket;
  return socket < node.sockets && socket == device->cores.back() / node.cores_per_socket
             ? std::optional(socket)
             : std::nullopt;
}

// Adds a job's generic resource to `amounts`. Each device counts in the lot that it belongs to at
// present, even if its type had another name when the job started.
void CountGres(const Node& node, const NodeLayout& layout, const NodeAllocation& held,
               const GresAllocation& gres, Amounts& amounts) {
  const std::optional<size_t> position = FindGres(node, gres);
  for (size_t i = 0; i < layout.gres.size(); ++i) {
    const GresLot& lot = layout.gres[i];
    int64_t& amount = amounts[layout.GresColumn(i)];
    if (gres.devices.empty() || lot.devices.empty()) {
      if (lot.position != position) continue;
      amount += gres.count;
      return;
    }
    if (node.gres[lot.position].name != DeviceKind(gres.name)) continue;
    gres.devices.ForEach([&](uint32_t number) {
      const std::optional<uint32_t> present =
          PresentNumber(node, held, DeviceKind(gres.name), number);
      if (present && std::ranges::binary_search(lot.devices, *present))
        amount += gres.name == kShard ? std::min(gres.count, lot.shares) : lot.shares;
    });
  }
}

// Reuses the object of the previous layout if neither the partition nor any of its nodes changed.
std::shared_ptr<const Partition> SharePlacementRules(const Cluster& cluster,
                                                     const Partition& partition,
                                                     const Layout* previous) {
  const auto is_unchanged = [&](NodeIndex index) {
    return SameResources(previous->cluster().nodes[index], cluster.nodes[index]);
  };
  auto known = previous == nullptr ? nullptr : previous->PlacementRules(partition.name);
  if (known && SamePlacementRules(*known, partition) &&
      std::ranges::all_of(partition.nodes, is_unchanged))
    return known;
  return std::make_shared<Partition>(PlacementRulesOf(partition));
}

}  // namespace

const PartitionColumns* NodeLayout::ColumnsOf(const Partition* partition) const {
  const auto found = std::ranges::find(partitions, partition, &PartitionColumns::partition);
  return found == partitions.end() ? nullptr : &*found;
}

int64_t NodeLayout::SharedCpus(AmountsView taken) const {
  int64_t cpus = 0;
  for (const PartitionColumns& each : partitions)
    cpus += each.shared_cpus ? taken[*each.shared_cpus] : 0;
  return cpus;
}

int64_t NodeLayout::IdleCpus(AmountsView free) const {
  const int64_t free_units = std::accumulate(free.begin(), free.begin() + pools, int64_t{0});
  return (free_units * cpus_per_unit) - (SharedCpus(capacity) - SharedCpus(free));
}

bool NodeLayout::HasSharers(AmountsView free, const Partition* except) const {
  return std::ranges::any_of(partitions, [&](const PartitionColumns& each) {
    return each.shared_cpus && each.partition != except &&
           free[*each.shared_cpus] < capacity[*each.shared_cpus];
  });
}

Layout::Layout(Cluster cluster, const Layout* previous, UserTracking tracking)
    : cluster_(std::move(cluster)), scale_(cluster_), user_tracking_(tracking) {
  if (previous != nullptr) words_ = previous->words_;  // Each GresKind keeps its numbers.
  nodes_.reserve(cluster_.nodes.size());
  for (const Node& node : cluster_.nodes) {
    by_name_.emplace(node.name, nodes_.size());
    for (const std::string& feature : node.features)
      by_feature_.try_emplace(feature, cluster_.nodes.size()).first->second.Set(nodes_.size());
    nodes_.push_back(LayOut(node));
  }
  for (const Switch& each : cluster_.switches) {
    std::span<const Switch>& all = by_topology_[each.topology];
    all = {all.empty() ? &each : all.data(), all.size() + 1};
    if (each.level > 0) continue;
    for (const NodeIndex node : each.nodes) leaves_.try_emplace({all.data(), node}, &each);
  }
  FindWhereUsersAreTracked();
  for (const Partition& partition : cluster_.partitions) {
    // Shapes name a user only where users are tracked, so they outlast no change in that.
    const bool same_tracking =
        previous != nullptr && previous->TracksUsers(partition.name) == TracksUsers(partition.name);
    const auto& rules = placement_rules_[partition.name] =
        SharePlacementRules(cluster_, partition, same_tracking ? previous : nullptr);
    for (const NodeIndex index : partition.nodes)
      AddColumns(*rules, cluster_.nodes[index], nodes_[index]);
  }
}

void Layout::FindWhereUsersAreTracked() {
  for (const Partition& partition : cluster_.partitions) {
    if (!partition.exclusive_user && user_tracking_ == UserTracking::kByPartition) continue;
    for (const NodeIndex index : partition.nodes) nodes_[index].tracks_users = true;
  }
  for (const Partition& partition : cluster_.partitions) {
    if (std::ranges::any_of(partition.nodes,
                            [this](NodeIndex index) { return nodes_[index].tracks_users; }))
      tracking_users_.insert(partition.name);
  }
}

std::shared_ptr<const Partition> Layout::PlacementRules(Text partition) const {
  const auto found = placement_rules_.find(partition);
  return found == placement_rules_.end() ? nullptr : found->second;
}

std::span<const Switch> Layout::SwitchesOf(const Partition& partition) const {
  if (by_topology_.empty()) return {};
  const bool has_own = std::ranges::count(cluster_.topologies, partition.topology) > 0;
  const auto found = by_topology_.find(has_own ? partition.topology : cluster_.default_topology);
  return found == by_topology_.end() ? std::span<const Switch>() : found->second;
}

std::span<const NodeIndex> Layout::LeafOf(const Partition& partition, NodeIndex node) const {
  const auto found = leaves_.find(std::pair(SwitchesOf(partition).data(), node));
  return found == leaves_.end() ? std::span<const NodeIndex>() : found->second->nodes;
}

std::vector<NodeIndex> Layout::LeafNodesOf(const Partition& partition,
                                           const std::vector<NodeClaim>& nodes) const {
  absl::flat_hash_set<const NodeIndex*> seen;
  std::vector<NodeIndex> all;
  for (const NodeClaim& each : nodes) {
    const std::span<const NodeIndex> leaf = LeafOf(partition, each.node);
    if (seen.insert(leaf.data()).second) all.insert(all.end(), leaf.begin(), leaf.end());
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

bool Layout::SameColumns(const Layout& other, NodeIndex index) const {
  const auto same = [](const PartitionColumns& a, const PartitionColumns& b) {
    return a.partition->name == b.partition->name && a.cap == b.cap &&
           a.socket_caps == b.socket_caps && a.shared_cpus == b.shared_cpus &&
           a.exclusive_user == b.exclusive_user;
  };
  return SameResources(cluster_.nodes[index], other.cluster_.nodes[index]) &&
         std::ranges::equal(nodes_[index].partitions, other.nodes_[index].partitions, same);
}

std::optional<NodeIndex> Layout::FindNode(Text name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

NodeMask Layout::NodesPassing(const FeatureTest& test) const {
  const NodeMask none(nodes_.size());
  NodeMask passing = none;
  std::ranges::fill(passing.words(), UINT64_MAX);
  passing.words() = test.Select(
      std::move(passing.words()), [&](const std::string& feature) -> const FeatureTest::Bits& {
        const auto found = by_feature_.find(feature);
        return (found == by_feature_.end() ? none : found->second).words();
      });
  return passing;
}

NodeLayout Layout::LayOut(const Node& node) {
  NodeLayout layout;
  // A node with only CPUs=128 has 128 sockets of one core, and one pool serves for them all.
  layout.pools = node.cores_per_socket > 1 ? node.sockets : 1;
  layout.sockets = node.sockets;
  layout.cpus_per_core = node.CpusPerCore();
  const Granularity granularity = cluster_.settings.granularity;
  if (granularity != Granularity::kThread) {
    // A socket that has given cores to the system cannot be handed out whole.
    const bool by_socket = granularity == Granularity::kSocket && node.system_cpus.empty();
    layout.cpus_per_unit = layout.cpus_per_core * (by_socket ? node.cores_per_socket : 1);
  }
  layout.counts_memory = cluster_.settings.memory_policy != MemoryPolicy::kLimitOnly;
  layout.units_per_pool = node.cpus / layout.pools / layout.cpus_per_unit;
  layout.units = node.EffectiveCpus() / layout.cpus_per_unit;
  layout.capacity.assign(layout.pools, layout.units_per_pool);
  node.system_cpus.ForEach([&](uint32_t cpu) {
    if (cpu % layout.cpus_per_unit == 0) --layout.capacity[cpu / (node.cpus / layout.pools)];
  });
  layout.capacity.push_back(node.memory.value() - node.reserved_memory.value());
  for (size_t position = 0; position < node.gres.size(); ++position)
    AddLots(node, position, layout);
  return layout;
}

GresKind Layout::Intern(const Gres& gres) {
  for (const std::string& word : {gres.name, gres.type}) {
    if (std::ranges::find(words_, word) == words_.end()) words_.push_back(word);
  }
  return KindOf({gres.name, gres.type});
}

void Layout::AddLots(const Node& node, size_t position, NodeLayout& layout) {
  const Gres& gres = node.gres[position];
  GresLot lot{.kind = Intern(gres), .position = position, .is_gpu = gres.name == kGpu};
  if (gres.name == kShard) return;
  if (gres.name != kGpu) {
    lot.devices = gres.devices;
    layout.gres.push_back(std::move(lot));
    return layout.capacity.push_back(gres.count);
  }
  const auto cuts = [](const Gres& shards, const Gres& gpus) {
    return shards.name == kShard && gpus.name == kGpu &&
           (shards.type.empty() || shards.type == gpus.type);
  };
  const auto shards =
      std::ranges::find_if(node.gres, [&](const Gres& each) { return cuts(each, gres); });
  if (shards != node.gres.end()) {
    int64_t gpus = 0;
    for (const Gres& each : node.gres) gpus += cuts(*shards, each) ? each.count : 0;
    lot.shares = std::max<int64_t>(shards->count / gpus, 1);
    lot.shard_kind = Intern(*shards);
    lot.shard_position = static_cast<size_t>(shards - node.gres.begin());
  }
  const size_t first = layout.gres.size();
  for (const uint32_t number : gres.devices) {
    lot.pool = layout.pools > 1 ? SocketNear(node, number) : std::nullopt;
    layout.has_near_gpus |= lot.pool.has_value();
    if (layout.gres.size() == first || layout.gres.back().pool != lot.pool ||
        shards != node.gres.end()) {
      layout.gres.push_back(lot);
      layout.capacity.push_back(0);
    }
    layout.gres.back().devices.push_back(number);
    layout.capacity.back() += lot.shares;
  }
}

std::vector<ResourceCount> Layout::GresOf(const NodeClaim& node_claim) const {
  const NodeLayout& layout = nodes_[node_claim.node];
  std::vector<ResourceCount> gres;
  for (const Gres& each : cluster_.nodes[node_claim.node].gres)
    gres.push_back({each.name, each.type, 0});
  for (size_t i = 0; i < layout.gres.size(); ++i) {
    const GresLot& lot = layout.gres[i];
    const int64_t amount = node_claim.amounts[layout.GresColumn(i)];
    if (node_claim.takes_shards && lot.shard_kind.name != GresKind::kUnknown) {
      gres[lot.shard_position].count += amount;
    } else {
      gres[lot.position].count += amount / lot.shares;
    }
  }
  return gres;
}

GresKind Layout::KindOf(const ResourceCount& gres) const {
  const auto number = [this](const std::string& word) {
    const auto found = std::ranges::find(words_, word);
    return found == words_.end() ? GresKind::kUnknown : static_cast<int>(found - words_.begin());
  };
  return {.name = number(gres.name), .type = number(gres.type)};
}

std::vector<GresKind> Layout::KindsOf(Text typed_tres) const {
  std::vector<GresKind> kinds;
  const size_t colon =
      absl::ConsumePrefix(&typed_tres, kGresPrefix) ? typed_tres.find(':') : Text::npos;
  if (colon == Text::npos) return kinds;
  for (const std::string& name : words_) {
    if (!absl::EqualsIgnoreCase(name, typed_tres.substr(0, colon))) continue;
    for (const std::string& type : words_) {
      if (absl::EqualsIgnoreCase(type, typed_tres.substr(colon + 1)))
        kinds.push_back(KindOf({name, type}));
    }
  }
  return kinds;
}

Load Layout::LoadOf(const Claim& claim, const Partition* partition) const {
  Load load;
  for (const NodeClaim& node_claim : claim.nodes) {
    const NodeLayout& layout = nodes_[node_claim.node];
    const int64_t units = std::accumulate(node_claim.amounts.begin(),
                                          node_claim.amounts.begin() + layout.pools, int64_t{0});
    for (const auto& [name, count] :
         TresOf((units * layout.cpus_per_unit) + layout.SharedCpus(node_claim.amounts),
                node_claim.memory, 1, GresOf(node_claim), {})) {
      AddTres(load.tres, name, count);
      AddTres(load.most_on_a_node, name, std::max(count - ValueOf(load.most_on_a_node, name), 0.0));
    }
    load.nodes.push_back(node_claim.node);
  }
  std::vector<ResourceCount> licenses;
  for (const int64_t count : claim.licenses)
    licenses.push_back({cluster_.settings.licenses[licenses.size()].name, "", count});
  AddTres(load.tres, TresOf(0, Mib(), 0, {}, licenses), 1);
  AddTres(load.tres, kBillingTres,
          std::floor(Billing(*partition, cluster_.settings.priority.billing, load.tres)));
  return load;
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
  const PartitionColumns* own = with_cpus ? layout.ColumnsOf(partition) : nullptr;
  if (own != nullptr && own->cap) amounts[*own->cap] = held.cpus.size();
  if (own != nullptr && own->shared_cpus && held.shared) {
    amounts[*own->shared_cpus] = held.cpus.size();
  } else if (with_cpus) {
    int64_t last_unit = -1;
    // A CPU may have been given to the system since the job started.
    const IndexSet& system_cpus = cluster_.nodes[index].system_cpus;
    held.cpus.ForEach([&](uint32_t cpu) {
      if (!system_cpus.empty() && system_cpus.Contains(cpu)) return;
      const int64_t unit = cpu / layout.cpus_per_unit;
      const auto pool = static_cast<size_t>(unit / layout.units_per_pool);
      if (std::exchange(last_unit, unit) != unit && pool < layout.pools) ++amounts[pool];
    });
    for (size_t pool = 0; own != nullptr && own->socket_caps && pool < layout.pools; ++pool)
      amounts[*own->socket_caps + pool] = amounts[pool] * layout.cpus_per_unit;
  }
  if (layout.counts_memory) amounts[layout.MemoryColumn()] = held.memory.value();
  for (const GresAllocation& gres : held.gres)
    CountGres(cluster_.nodes[index], layout, held, gres, amounts);
  return amounts;
}

Claim Layout::ClaimOf(const Allocation& allocation, bool with_cpus) const {
  Claim claim{.nodes = {}, .licenses = LicenseAmounts(allocation.licenses)};
  const Partition* partition = PlacementRules(allocation.partition).get();
  for (const NodeAllocation& held : allocation.nodes) {
    if (const auto index = FindNode(held.node)) {
      const PartitionColumns* own = nodes_[*index].ColumnsOf(partition);
      claim.nodes.push_back({*index, held.tasks, held.usable_cpus, held.memory,
                             AmountsOf(*index, held, partition, with_cpus),
                             std::ranges::count(held.gres, kShard, &GresAllocation::name) > 0,
                             own != nullptr && own->exclusive_user});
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
    // The type may have been renamed while the job ran, but the device is still in use.
    if (held.devices.empty() || std::ranges::binary_search(gres.devices, held.devices.front()))
      found = i;
  }
  return found;
}

}  // namespace weft
