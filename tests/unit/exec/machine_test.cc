#include "exec/machine.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

TEST(Machine, AJobsCpusAreThreadsOrCoresAsTheNodeIsConfigured) {
  const Machine machine{.sockets = 1, .cores = 2, .threads = {0, 2, 1, 3}};
  EXPECT_THAT(machine.ThreadsOf(*IndexSet::Parse("0-1"), 4), ElementsAre(0, 2));
  EXPECT_THAT(machine.ThreadsOf(IndexSet::Of(1), 2), ElementsAre(1, 3));
  EXPECT_THAT(machine.ThreadsOf(IndexSet::Of(1), 40), ElementsAre());
}

}  // namespace
}  // namespace weft
