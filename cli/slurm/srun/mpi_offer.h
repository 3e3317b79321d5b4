// Which of PMI and PMIx a step offers, and the variables that make each MPI library pick the right
// one.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

struct MpiOffer {
  bool pmi = false;
  bool pmix = false;
};

// `type` is the value of --mpi or MpiDefault, and is empty if neither is given.
MpiOffer ChooseMpiOffer(Text type);

// Edits the NAME=VALUE words that srun passes to its tasks. If srun runs in a task of another step,
// this also removes what was set for that step.
void SetMpiVariables(MpiOffer offer, std::vector<std::string>& variables);

}  // namespace weft
