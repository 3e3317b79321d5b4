#include "cli/slurm/srun/mpi_offer.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"

namespace weft {
namespace {

// MPICH 5 refuses to choose between PMI and PMIx by itself. A build that has only PMIx or only
// PMI-2 takes this value to mean the one that it has.
constexpr Text kMpichUsesPmi = "MPIR_CVAR_PMI_VERSION=1";

// Prefixes of the variables that point a process to a PMIx server.
constexpr auto kPmixServerVariables = std::to_array<Text>(
    {"PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_VERSION=", "PMIX_HOSTNAME=", "PMIX_SERVER_URI"});

bool IsOfOuterStep(const std::string& word) {
  return word == kMpichUsesPmi || std::ranges::any_of(kPmixServerVariables, [&word](Text start) {
           return absl::StartsWith(word, start);
         });
}

void AddUnlessSet(Text setting, std::vector<std::string>& variables) {
  const Text name = setting.substr(0, setting.find('=') + 1);
  if (std::ranges::none_of(variables, [name](Text word) { return absl::StartsWith(word, name); }))
    variables.emplace_back(setting);
}

}  // namespace

MpiOffer ChooseMpiOffer(Text type) {
  // Even a single task needs both. Open MPI 4 insists on PMIx wherever it sees the variables of a
  // step, and MPICH 5 does not run as a single process where it sees those of PMIx.
  const bool both = type.empty();
  return {.pmi = both || type == "pmi2", .pmix = both || absl::StartsWith(type, "pmix")};
}

void SetMpiVariables(MpiOffer offer, std::vector<std::string>& variables) {
  std::erase_if(variables, IsOfOuterStep);
  if (offer.pmi && offer.pmix) AddUnlessSet(kMpichUsesPmi, variables);
}

}  // namespace weft
