#include "sched/victims.h"

#include <algorithm>
#include <bit>
#include <map>

#include "absl/functional/function_ref.h"
#include "sched/placement/node_fit.h"

namespace weft {
namespace {

// One candidate's part of one node.
struct CandidatePart {
  size_t candidate;
  double loss;
  const Amounts* amounts;
};

struct VictimSet {
  double loss = 0;
  std::vector<size_t> victims;
};

void Shift(Amounts& free, const CandidatePart& part, int sign) {
  for (size_t i = 0; i < free.size(); ++i) free[i] += sign * (*part.amounts)[i];
}

using Enough = absl::FunctionRef<bool(const Amounts&)>;

// Finds the cheapest victims on one node by trying every subset. `free` is what is free with all
// the candidates gone, and must be enough.
VictimSet ChooseExactly(const std::vector<CandidatePart>& parts, Amounts free, Enough enough) {
  double kept = 0;
  double most_kept = 0;
  uint32_t best = 0;
  // In Gray code order, each subset differs from the previous one by one candidate.
  for (uint32_t step = 1, spared = 0; step < (1U << parts.size()); ++step) {
    const auto bit = static_cast<uint32_t>(std::countr_zero(step));
    spared ^= 1U << bit;
    const int sign = (spared & (1U << bit)) != 0 ? 1 : -1;
    Shift(free, parts[bit], -sign);
    kept += sign * parts[bit].loss;
    if (kept <= most_kept || !enough(free)) continue;
    most_kept = kept;
    best = spared;
  }
  VictimSet chosen;
  for (size_t i = 0; i < parts.size(); ++i) {
    if ((best & (1U << i)) != 0) continue;
    chosen.loss += parts[i].loss;
    chosen.victims.push_back(parts[i].candidate);
  }
  return chosen;
}

// Finds cheap victims on one node. Spares the costliest candidates greedily, and searches the
// cheapest dozen exactly. The candidates must be sorted by loss.
VictimSet ChooseOnNode(std::vector<CandidatePart> parts, Amounts free, Enough enough) {
  constexpr size_t kExact = 12;
  VictimSet forced;
  for (; parts.size() > kExact; parts.pop_back()) {
    Shift(free, parts.back(), -1);
    if (enough(free)) continue;
    Shift(free, parts.back(), 1);
    forced.loss += parts.back().loss;
    forced.victims.push_back(parts.back().candidate);
  }
  VictimSet chosen = ChooseExactly(parts, std::move(free), enough);
  chosen.loss += forced.loss;
  chosen.victims.insert(chosen.victims.end(), forced.victims.begin(), forced.victims.end());
  return chosen;
}

class VictimSearch {
 public:
  VictimSearch(ResourcePlan& plan, const Layout& layout, const Shape& shape,
               std::vector<Candidate> candidates, Time start, const ExcludedGres& excluded)
      : plan_(plan),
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
    const std::vector<VictimSet> sets = VictimSetsByLoss();
    SetAll(false);
    bool fits = Fits();
    for (size_t i = 0; !fits && i < sets.size(); ++i) {
      for (const size_t victim : sets[i].victims) Set(victim, true);
      fits = i + 1 >= shape_.demand.min_nodes && Fits();
    }
    for (size_t i = 0; !fits && i < out_.size(); ++i) fits = Set(i, true) && Fits();

    std::vector<JobId> victims;
    for (size_t i = out_.size(); i-- > 0;) {
      if (!Set(i, false) || Fits()) continue;
      Set(i, true);
      victims.push_back(candidates_[i].id);
    }
    std::optional<Booking> booking = plan_.PlaceAt(shape_, start_, excluded_);
    return booking ? std::optional(Eviction{*std::move(booking), std::move(victims)})
                   : std::nullopt;
  }

 private:
  bool Fits() { return plan_.PlaceAt(shape_, start_, excluded_).has_value(); }

  // Removes a candidate from the plan or puts it back, and returns whether that changed anything.
  bool Set(size_t index, bool out) {
    if (out_[index] == out) return false;
    out_[index] = out;
    (plan_.*(out ? &ResourcePlan::Give : &ResourcePlan::Take))(candidates_[index].freed, kNoTime,
                                                               candidates_[index].until);
    return true;
  }
  void SetAll(bool out) {
    for (size_t i = 0; i < out_.size(); ++i) Set(i, out);
  }

  // For each node, the victims that make room there for an equal part of the job. Cheapest first.
  std::vector<VictimSet> VictimSetsByLoss() const {
    std::map<NodeIndex, std::vector<CandidatePart>> parts;
    for (const NodePool& pool : shape_.eligible->pools) {
      for (const NodeIndex node : pool.nodes) parts.try_emplace(node);
    }
    for (size_t i = 0; i < candidates_.size(); ++i) {
      for (const NodeClaim& node_claim : candidates_[i].freed.nodes) {
        if (parts.contains(node_claim.node))
          parts[node_claim.node].push_back({i, candidates_[i].loss, &node_claim.amounts});
      }
    }
    const Demand& demand = shape_.demand;
    const Portion least = SmallestPortion(demand);
    const Portion portion{
        std::clamp((demand.task_groups + demand.min_nodes - 1) / demand.min_nodes,
                   least.task_groups, std::max(demand.max_task_groups, least.task_groups)),
        std::max((demand.gpus_per_job + demand.min_nodes - 1) / demand.min_nodes, least.job_gpus)};
    std::vector<VictimSet> sets;
    for (const auto& [node, on_node] : parts) {
      const auto enough = [&, index = node](const Amounts& free) {
        return !Fit(shape_, layout_.node(index), free, portion);
      };
      Amounts free = plan_.Least(node, shape_.entitlement(), start_, plan_.EndOf(shape_, start_));
      if (plan_.IsUsable(node) && enough(free))
        sets.push_back(ChooseOnNode(on_node, std::move(free), enough));
    }
    std::ranges::stable_sort(sets, {}, &VictimSet::loss);
    return sets;
  }

  ResourcePlan& plan_;
  const Layout& layout_;
  const Shape& shape_;
  std::vector<Candidate> candidates_;  // The cheapest first.
  std::vector<bool> out_;
  Time start_;
  const ExcludedGres& excluded_;
};

}  // namespace

std::optional<Eviction> ChooseVictims(ResourcePlan& plan, const Layout& layout, const Shape& shape,
                                      std::vector<Candidate> candidates, Time start,
                                      const ExcludedGres& excluded) {
  return VictimSearch(plan, layout, shape, std::move(candidates), start, excluded).Run();
}

}  // namespace weft
