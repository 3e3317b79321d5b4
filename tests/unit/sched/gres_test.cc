#include <array>

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

// Two sockets of four cores, with a GPU of four shards on each.
class GresFit : public testing::Test {
 protected:
  // The job's GPUs and CPUs.
  std::string Place(const std::string& options) {
    const Job job = c_.View(c_.Submit(options)).job;
    if (!job.attempt) return "waits";
    const NodeAllocation& held = job.attempt->allocation->nodes.front();
    return absl::StrCat(held.Gpus().ToRanges(), " on ", held.cpus.ToRanges());
  }

  TestCluster c_{
      "GresTypes=gpu,shard\nNodeName=n Sockets=2 CoresPerSocket=4 Gres=gpu:2,shard:8\n"
      "PartitionName=p Nodes=n Default=YES\n",
      "", "", "Name=gpu File=/dev/nvidia0 Cores=4-7\nName=gpu File=/dev/nvidia1 Cores=0-3\n"};
};

TEST_F(GresFit, CoresAreOnTheSocketOfTheGpu) {
  EXPECT_THAT((std::array{Place("-G1 -c2"), Place("-G1 -c2")}),
              testing::UnorderedElementsAre("0 on 4-5", "1 on 0-1"));
}

TEST_F(GresFit, TheGpuIsTheOneWhoseSocketHasRoom) {
  const std::string first = Place("-c3");
  EXPECT_EQ(Place("-G1 -c4"), first == " on 0-2" ? "0 on 4-7" : "1 on 0-3");
}

TEST_F(GresFit, FarCoresAreTakenUnlessBindingIsEnforced) {
  Place("-G1 -c1");
  Place("-c4");
  EXPECT_EQ(Place("-G1 -c1 --gres-flags=enforce-binding"), "waits");
  c_.Control(JobAction::kCancel, "3");
  EXPECT_NE(Place("-G1 -c1"), "waits");
}

TEST_F(GresFit, ShardsFillOneCardAndLeaveTheOtherWhole) {
  const char card = Place("--gres=shard:1").front();
  EXPECT_EQ(Place("--gres=shard:2").front(), card);
  EXPECT_EQ(Place("-G1").front(), card == '0' ? '1' : '0');
  EXPECT_EQ(Place("--gres=shard:2"), "waits");
  c_.Control(JobAction::kCancel, "4");
  EXPECT_EQ(Place("-G1"), "waits");
}

TEST_F(GresFit, ShardsOfOneJobAreOfOneCard) {
  EXPECT_FAILS(c_.TrySubmit("--gres=shard:5"), "Requested node configuration is not available");
}

}  // namespace
}  // namespace weft
