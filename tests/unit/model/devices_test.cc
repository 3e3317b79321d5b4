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

TEST(Devices, ATypeOfWholeCardsTakesNoMigInstance) {
  const std::vector<DetectedGpu> detected = {{"NVIDIA A100 80GB PCIe MIG 3g.40gb", "MIG-a"},
                                             {"NVIDIA A100 80GB PCIe MIG 1g.10gb", "MIG-b"},
                                             {"NVIDIA A100 80GB PCIe", "GPU-c"}};
  const auto adopt = [&detected](Text gres) {
    Node node = ClusterFrom(absl::StrCat("GresTypes=gpu\nNodeName=n Gres=", gres, "\n")).nodes[0];
    std::vector<std::string> result = AdoptGpus(detected, node);
    for (const Device& device : node.devices) result.push_back(device.uuid);
    return result;
  };
  EXPECT_THAT(adopt("gpu:a100:1"), ElementsAre("GPU-c"));
  EXPECT_THAT(adopt("gpu:nvidia_a100_80gb:2"),
              ElementsAre(testing::EndsWith("lower than configured (1 < 2)"), "GPU-c"));
  EXPECT_THAT(adopt("gpu:a100_1g.10gb:1"), ElementsAre("MIG-b"));
  EXPECT_THAT(adopt("gpu:3"), ElementsAre("MIG-a", "MIG-b", "GPU-c"));
}

TEST(Devices, ListedGpusTakeTheDriversNumbersAndKeepTheirTypes) {
  Node node{.gres = {{"gpu", "fast", 1, {0}}, {"gpu", "slow", 1, {1}}},
            .devices = {{.gres = "gpu", .number = 0, .files = {"/dev/nvidia0"}, .listed = true},
                        {.gres = "gpu", .number = 1, .files = {"/dev/nvidia1"}, .listed = true}}};
  const NodeAllocation held{.devices = {node.devices[0]}};
  const DetectedGpu first{"Tesla T4", "GPU-b", {"/dev/nvidia1"}};
  EXPECT_THAT(AdoptGpus({first}, node), ElementsAre());
  EXPECT_THAT(node.gres[0].devices, ElementsAre(0));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(AdoptGpus({first, {"Tesla T4", "GPU-a", {"/dev/nvidia0"}}}, node), ElementsAre());
    EXPECT_THAT(node.gres[0].devices, ElementsAre(1));
    EXPECT_THAT(node.gres[1].devices, ElementsAre(0));
    EXPECT_EQ(PresentNumber(node, held, "gpu", 0), 1);
  }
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
