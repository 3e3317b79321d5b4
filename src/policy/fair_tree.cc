#include "policy/fair_tree.h"

#include <algorithm>
#include <limits>

namespace weft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Rivals = std::vector<HolderIndex>;

// Fills in every figure except fair_share. Returns, for each account, the associations that compete
// for its shares.
std::vector<Rivals> ComputeLevels(const AccountTree& tree, const std::vector<Consumption>& usage,
                                  std::vector<ShareFigures>& figures) {
  const std::vector<Association>& all = tree.associations;
  std::vector<Rivals> rivals(all.size());
  std::vector<HolderIndex> ancestor(all.size());  // The nearest one with shares of its own.
  std::vector<double> shares(all.size());
  for (HolderIndex i = 1; i < all.size(); ++i) {
    ancestor[i] = all[all[i].parent].shares_of_parent ? ancestor[all[i].parent] : all[i].parent;
    if (!all[i].shares_of_parent) shares[ancestor[i]] += all[i].shares;
    if (!all[i].shares_of_parent || !all[i].user.empty()) rivals[ancestor[i]].push_back(i);
  }
  figures[0].effective_usage = 1;
  for (HolderIndex i = 1; i < all.size(); ++i) {
    ShareFigures& own = figures[i];
    const double all_usage = usage[ancestor[i]].billed;
    own.effective_usage = all_usage > 0 ? usage[i].billed / all_usage : 0;
    if (all[i].shares_of_parent) {
      own.normal_shares = figures[ancestor[i]].normal_shares;
      own.level = kInfinity;
    } else if (all[i].shares > 0) {
      own.normal_shares = all[i].shares / shares[ancestor[i]];
      own.level = own.effective_usage > 0 ? own.normal_shares / own.effective_usage : kInfinity;
    }
  }
  return rivals;
}

// Whether two levels are equal, apart from rounding errors.
bool Tied(double higher, double lower) {
  constexpr double kRounding = 1e-14;
  return lower >= higher * (1 - kRounding);
}

}  // namespace

std::vector<ShareFigures> FairTree(const AccountTree& tree, const std::vector<Consumption>& usage) {
  std::vector<ShareFigures> figures(tree.associations.size());
  const std::vector<Rivals> rivals = ComputeLevels(tree, usage, figures);
  const auto is_user = [&tree](HolderIndex index) {
    return !tree.associations[index].user.empty();
  };
  const auto users = static_cast<double>(std::ranges::count_if(
      tree.associations, [](const Association& each) { return !each.user.empty(); }));

  // Associations with the same level. Its users get the same rank. The children of its accounts are
  // pooled, and the best of them get that rank too.
  struct Tie {
    Rivals members;
    bool shares_last_rank = false;
  };
  double next_rank = users;
  double rank = users;
  for (std::vector<Tie> open = {{{0}}}; !open.empty();) {
    Tie tie = std::move(open.back());
    open.pop_back();
    Rivals pooled;
    for (const HolderIndex index : tie.members) {
      pooled.insert(pooled.end(), rivals[index].begin(), rivals[index].end());
      if (!is_user(index)) continue;
      if (!std::exchange(tie.shares_last_rank, true)) rank = next_rank;
      figures[index].fair_share = rank / users;
      --next_rank;
    }
    std::ranges::sort(pooled, {}, [&figures](HolderIndex index) { return figures[index].level; });
    for (size_t i = 0; i < pooled.size(); ++i) {
      if (i == 0 || !Tied(figures[pooled[i]].level, figures[pooled[i - 1]].level))
        open.emplace_back();
      open.back().members.push_back(pooled[i]);
    }
    if (!pooled.empty()) open.back().shares_last_rank = tie.shares_last_rank;
  }
  return figures;
}

}  // namespace weft
