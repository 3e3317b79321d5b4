// Slurm's Fair Tree algorithm. Of two sibling accounts, all users of the one that has used less for
// its shares outrank all users of the other.
#pragma once

#include <vector>

#include "model/account_tree.h"
#include "model/usage.h"

namespace weft {

struct ShareFigures {
  double normal_shares = 0;
  double effective_usage = 0;
  double level = 0;       // LevelFS: normal_shares / effective_usage.
  double fair_share = 0;  // Only for users: above 0, and at most 1.
};

// Usage at one moment, and the figures computed from it. Both lists are indexed by association.
struct Shares {
  Time charged_until;
  std::vector<Consumption> usage;
  std::vector<ShareFigures> figures;
};

std::vector<ShareFigures> FairTree(const AccountTree& tree, const std::vector<Consumption>& usage);

}  // namespace weft
