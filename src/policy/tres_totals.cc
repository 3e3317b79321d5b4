#include "policy/tres_totals.h"

#include "policy/billing.h"

namespace weft {

const TresValues& TresTotals::Of(const Cluster& cluster, const Partition* partition) {
  const auto [entry, is_new] = totals_.try_emplace(partition == nullptr ? "" : partition->name);
  TresValues& total = entry->second;
  if (!is_new) return total;
  total = TresOf(0, Mib(), 0, {}, cluster.settings.licenses);
  if (partition == nullptr) {
    for (const Node& node : cluster.nodes) AddTres(total, node.Capacity(), 1);
    AddTres(total, kBillingTres, ValueOf(total, kCpuTres));
  } else {
    for (const NodeIndex node : partition->nodes) AddTres(total, cluster.nodes[node].Capacity(), 1);
    AddTres(total, kBillingTres,
            std::floor(Billing(*partition, cluster.settings.priority.billing, total)));
  }
  return total;
}

}  // namespace weft
