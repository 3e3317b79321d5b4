#include "cli/slurm/srun/mpi_offer.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> VariablesFor(Text type, std::vector<std::string> variables = {}) {
  SetMpiVariables(ChooseMpiOffer(type), variables);
  return variables;
}

TEST(MpiOffer, MpichIsToldWhichToUseOnlyIfBothAreOfferedAndTheUserHasNotChosen) {
  EXPECT_THAT(VariablesFor(""), ElementsAre("MPIR_CVAR_PMI_VERSION=1"));
  EXPECT_THAT(VariablesFor("", {"MPIR_CVAR_PMI_VERSION=x"}),
              ElementsAre("MPIR_CVAR_PMI_VERSION=x"));
  for (const Text type : {"none", "pmi2", "pmix_v4"}) EXPECT_THAT(VariablesFor(type), IsEmpty());
}

TEST(MpiOffer, AStepInsideAnotherDoesNotInheritItsOffer) {
  EXPECT_THAT(VariablesFor("pmix", VariablesFor("")), IsEmpty());
  EXPECT_THAT(
      VariablesFor("pmi2", {"PMIX_NAMESPACE=a", "PMIX_SERVER_URI41=b", "PMIX_MCA_psec=native"}),
      ElementsAre("PMIX_MCA_psec=native"));
}

}  // namespace
}  // namespace weft
