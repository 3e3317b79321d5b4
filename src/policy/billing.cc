#include "policy/billing.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace weft {

double Billing(const Partition& partition, BillingRule rule, const TresValues& held) {
  if (partition.billing_weights.empty()) return ValueOf(held, kCpuTres);
  double largest = 0;
  double sum = 0;
  for (const auto& [name, weight] : partition.billing_weights) {
    const double cost = name == kBillingTres ? 0 : weight * ValueOf(held, name);
    const bool competes = absl::StartsWith(name, kGresPrefix)
                              ? rule == BillingRule::kLargest
                              : rule != BillingRule::kSum && !name.starts_with("license/");
    (competes ? largest : sum) = competes ? std::max(largest, cost) : sum + cost;
  }
  return largest + sum;
}

}  // namespace weft
