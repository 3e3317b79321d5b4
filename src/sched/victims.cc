#include "sched/victims.h"

#include <algorithm>
#include <bit>
#include <map>

#include "absl/functional/function_ref.h"
#include "sched/placement/node_fit.h"

namespace weft {
namespace {

// One candidate's part of one node.
struct Stake {
  size_t candidate;
  double loss;
  const Amounts* amounts;
};

struct Clearing {
  double loss = 0;
  std::vector<size_t> victims;
};

void Shift(Amounts& free, const Stake& stake, int sign) {
  for (size_t i = 0; i < free.size(); ++i) free[i] += sign * (*stake.amounts)[i];
}

using Enough = absl::FunctionRef<bool(const Amounts&)>;

// `free` is without any of the stakes, and is enough. Tries every subset.
Clearing ClearExactly(const std::vector<Stake>& stakes, Amounts free, Enough enough) {
  double kept = 0;
  double most_kept = 0;
  uint32_t best = 0;
  // In Gray code, each subset differs from the last by one.
  for (uint32_t step = 1, spared = 0; step < (1U << stakes.size()); ++step) {
    const auto bit = static_cast<uint32_t>(std::countr_zero(step));
    spared ^= 1U << bit;
    const int sign = (spared & (1U << bit)) != 0 ? 1 : -1;
    Shift(free, stakes[bit], -sign);
    kept += sign * stakes[bit].loss;
    if (kept <= most_kept || !enough(free)) continue;
    most_kept = kept;
    best = spared;
  }
  Clearing clearing;
  for (size_t i = 0; i < stakes.size(); ++i) {
    if ((best & (1U << i)) != 0) continue;
    clearing.loss += stakes[i].loss;
    clearing.victims.push_back(stakes[i].candidate);
  }
  return clearing;
}

// Spares the dearest that it can, and settles the cheapest few exactly.
Clearing Clear(std::vector<Stake> stakes, Amounts free, Enough enough) {
  constexpr size_t kExact = 12;
  Clearing forced;
  for (; stakes.size() > kExact; stakes.pop_back()) {
    Shift(free, stakes.back(), -1);
    if (enough(free)) continue;
    Shift(free, stakes.back(), 1);
    forced.loss += stakes.back().loss;
    forced.victims.push_back(stakes.back().candidate);
  }
  Clearing clearing = ClearExactly(stakes, std::move(free), enough);
  clearing.loss += forced.loss;
  clearing.victims.insert(clearing.victims.end(), forced.victims.begin(), forced.victims.end());
  return clearing;
}

class VictimSearch {
 public:
  VictimSearch(ResourcePlan& resources, const Layout& layout, const Shape& shape,
               std::vector<Candidate> candidates, Time start, const ExcludedGres& excluded)
      : resources_(resources),
        layout_(layout),
        shape_(shape),
        candidates_(std::move(candidates)),
        out_(candidates_.size()),
        start_(start),
        excluded_(excluded) {
    std::ranges::stable_sort(candidates_, {}, &Candidate::loss);
  }
  VictimSearch(const VictimSearch&) = delete;
  VictimSearch& operator=(const VictimSearch&) = delete;
  ~VictimSearch() { SetAll(false); }

  std::optional<Eviction> Run() {
    SetAll(true);
    if (!Fits()) return std::nullopt;
    const std::vector<Clearing> clearings = ClearingsByLoss();
    SetAll(false);
    bool fits = Fits();
    for (size_t i = 0; !fits && i < clearings.size(); ++i) {
      for (const size_t victim : clearings[i].victims) Set(victim, true);
      fits = i + 1 >= shape_.demand.min_nodes && Fits();
    }
    for (size_t i = 0; !fits && i < out_.size(); ++i) fits = Set(i, true) && Fits();

    std::vector<JobId> victims;
    for (size_t i = out_.size(); i-- > 0;) {
      if (!Set(i, false) || Fits()) continue;
      Set(i, true);
      victims.push_back(candidates_[i].id);
    }
    std::optional<Booking> booking = resources_.PlaceAt(shape_, start_, excluded_);
    return booking ? std::optional(Eviction{*std::move(booking), std::move(victims)})
                   : std::nullopt;
  }

 private:
  bool Fits() { return resources_.PlaceAt(shape_, start_, excluded_).has_value(); }

  // Whether that changed anything.
  bool Set(size_t index, bool out) {
    if (out_[index] == out) return false;
    out_[index] = out;
    (resources_.*(out ? &ResourcePlan::Give : &ResourcePlan::Take))(
        candidates_[index].freed, kNoTime, candidates_[index].until);
    return true;
  }
  void SetAll(bool out) {
    for (size_t i = 0; i < out_.size(); ++i) Set(i, out);
  }

  // For each node, what it takes to make room there for an equal part of the job.
  std::vector<Clearing> ClearingsByLoss() const {
    std::map<NodeIndex, std::vector<Stake>> stakes;
    for (const NodePool& pool : shape_.eligible->pools) {
      for (const NodeIndex node : pool.nodes) stakes.try_emplace(node);
    }
    for (size_t i = 0; i < candidates_.size(); ++i) {
      for (const NodeClaim& node_claim : candidates_[i].freed.nodes) {
        if (stakes.contains(node_claim.node))
          stakes[node_claim.node].push_back({i, candidates_[i].loss, &node_claim.amounts});
      }
    }
    const Demand& demand = shape_.demand;
    const Portion least = SmallestPortion(demand);
    const Portion part{
        std::clamp((demand.slots + demand.min_nodes - 1) / demand.min_nodes, least.slots,
                   std::max(demand.max_slots, least.slots)),
        std::max((demand.gpus_per_job + demand.min_nodes - 1) / demand.min_nodes, least.job_gpus)};
    std::vector<Clearing> clearings;
    for (const auto& [node, on_node] : stakes) {
      const auto enough = [&, index = node](const Amounts& free) {
        return !Fit(shape_, layout_.node(index), free, part);
      };
      Amounts free =
          resources_.Least(node, shape_.reservation_id, start_, resources_.EndOf(shape_, start_));
      if (resources_.IsUsable(node) && enough(free))
        clearings.push_back(Clear(on_node, std::move(free), enough));
    }
    std::ranges::stable_sort(clearings, {}, &Clearing::loss);
    return clearings;
  }

  ResourcePlan& resources_;
  const Layout& layout_;
  const Shape& shape_;
  std::vector<Candidate> candidates_;  // The cheapest first.
  std::vector<bool> out_;
  Time start_;
  const ExcludedGres& excluded_;
};

}  // namespace

std::optional<Eviction> ChooseVictims(ResourcePlan& resources, const Layout& layout,
                                      const Shape& shape, std::vector<Candidate> candidates,
                                      Time start, const ExcludedGres& excluded) {
  return VictimSearch(resources, layout, shape, std::move(candidates), start, excluded).Run();
}

}  // namespace weft
