#include "model/devices.h"

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using testing::ElementsAre;

TEST(Devices, TypesComeFromTheDriversNames) {
  for (const auto& [name, type] :
       std::vector<std::pair<std::string, std::string>>{{"NVIDIA A100-SXM4-80GB", "a100"},
                                                        {"Tesla V100-PCIE-32GB", "v100"},
                                                        {"NVIDIA GeForce RTX 3090", "rtx_3090"},
                                                        {"NVIDIA A100 MIG 2g.20gb", "2g.20gb"}})
    EXPECT_EQ(TypeOfGpu({name}), type);
}

TEST(Devices, DetectedGpusStandBehindTheirOwnTypes) {
  Node node = ClusterFrom("GresTypes=gpu\nNodeName=n Gres=gpu:a10:2,gpu:a100:1\n").nodes[0];
  EXPECT_THAT(AdoptGpus({{"NVIDIA A100", "GPU-big"}, {"NVIDIA A10", "GPU-small"}}, node),
              ElementsAre("gres/gpu:a10 count reported lower than configured (1 < 2)"));
  EXPECT_THAT(node.gres[0].devices, ElementsAre(1, 2));
  EXPECT_THAT(node.gres[1].devices, ElementsAre(0));
}

TEST(Devices, AJobsGpuIsFollowedWhenOthersAreRenumbered) {
  const NodeAllocation held{.devices = {{"gpu", 1, {}, "GPU-b"}}};
  Node node;
  node.devices = {{"gpu", 0, {}, "GPU-b"}, {"gpu", 1, {}, "GPU-c"}};
  EXPECT_EQ(PresentNumber(node, held, "gpu", 1), 0);
  node.devices[0].uuid = "GPU-a";
  EXPECT_EQ(PresentNumber(node, held, "gpu", 1), std::nullopt);
}

}  // namespace
}  // namespace weft
