#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::minutes;

class Retries : public testing::Test {
 protected:
  void RunOutOfTime() {
    while (c_.Status("1") != "COMPLETING") c_.Advance(minutes(1));
    c_.End("1", {.stopped = true});
  }
  void RunOutOfMemory() {
    while (c_.Status("1") != "RUNNING") c_.Advance(minutes(1));
    c_.End("1", {.signal = 9, .out_of_memory = true});
  }

  TestCluster c_{
      "NodeName=n CPUs=2 RealMemory=1000\nPartitionName=p Nodes=n Default=YES MaxTime=30\n"};
};

TEST_F(Retries, TimeGrowsToThePartitionsLimitAndNoFurther) {
  c_.Submit("-t10 --retry-time=2");
  RunOutOfTime();
  EXPECT_EQ(c_.View("1").job.request->time_limit, minutes(20));
  RunOutOfTime();
  EXPECT_EQ(c_.View("1").job.request->time_limit, minutes(30));
  RunOutOfTime();
  EXPECT_EQ(c_.Status("1"), "TIMEOUT");
}

TEST_F(Retries, MemoryGrowsToWhatANodeHas) {
  c_.Submit("-c2 --mem-per-cpu=200 --retry-mem=3");
  RunOutOfMemory();
  EXPECT_EQ(c_.View("1").job.request->memory.size, Mib(500));
  RunOutOfMemory();
  EXPECT_EQ(c_.Status("1"), "OUT_OF_MEMORY");
}

TEST_F(Retries, TheUsersOwnCapHoldsAndOtherEndsAreFinal) {
  c_.Submit("-t10 --mem=100 --retry-mem=3:150");
  RunOutOfMemory();
  EXPECT_EQ(c_.View("1").job.request->memory.size, Mib(150));
  RunOutOfTime();
  EXPECT_EQ(c_.Status("1"), "TIMEOUT");
}

TEST_F(Retries, ThatCouldNeverHappenAreRefused) {
  EXPECT_FAILS(c_.TrySubmit("--retry-mem=1"), "above 1");
  EXPECT_FAILS(c_.TrySubmit("--retry-time=2 --no-requeue"), "may be requeued");
}

}  // namespace
}  // namespace weft
