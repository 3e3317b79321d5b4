// Fair Tree: every user of an account that is behind its share outranks every user of one that is
// ahead.
#pragma once

#include <vector>

#include "model/account_tree.h"
#include "model/usage.h"

namespace weft {

struct ShareFigures {
  double normal_shares = 0;
  double effective_usage = 0;
  double level = 0;       // The first over the second.
  double fair_share = 0;  // Of a user: above 0, and at most 1.
};

// Usage and its outcome at one moment. Each list has an item for each association.
struct Shares {
  Time charged_until;
  std::vector<Consumption> usage;
  std::vector<ShareFigures> figures;
};

std::vector<ShareFigures> FairTree(const AccountTree& tree, const std::vector<Consumption>& usage);

}  // namespace weft
