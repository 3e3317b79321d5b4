#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using testing::HasSubstr;

LoadedConfig Load(const std::string& gres_conf, Text gres = "gpu:a:2,gpu:b:1") {
  return LoadFiles({{"slurm.conf", absl::StrCat("GresTypes=gpu,shard,nic\nNodeName=n CPUs=4 Gres=",
                                                gres, "\nPartitionName=p Nodes=n Default=YES\n")},
                    {"gres.conf", gres_conf}});
}

std::pair<GpuVariables, GpuVariables> VariablesByType(const std::string& gres_conf) {
  const std::vector<Gres> gres = Load(gres_conf).cluster.nodes.at(0).gres;
  return {gres.at(0).gpu_variables, gres.at(1).gpu_variables};
}

std::string GresWarnings(const LoadedConfig& config) {
  return config.diagnostics.ToString(Severity::kWarning);
}

TEST(GresLines, FlagsHoldForAllGpusOfTheirType) {
  EXPECT_EQ(VariablesByType("Name=gpu Type=a File=/dev/a0 Flags=AMD_gpu_env,opencl_env\n"
                            "Name=gpu Type=a File=/dev/a1\nName=gpu Type=b File=/dev/b0\n"),
            std::pair(kAmdVariable | kOpenClVariable, 0U));
}

TEST(GresLines, AutoDetectImpliesVariablesThatFlagsOverride) {
  EXPECT_EQ(VariablesByType("AutoDetect=nvml\nName=gpu Type=b Flags=no_gpu_env\n"),
            std::pair(kNvidiaVariable, kNoGpuVariable));
  EXPECT_EQ(VariablesByType("NodeName=n AutoDetect=rsmi\nAutoDetect=nvml\n"),
            std::pair(kAmdVariable, kAmdVariable));
}

TEST(GresLines, AutoDetectAlsoHoldsWhereEveryGpuIsListed) {
  const LoadedConfig all = Load("AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-1]\n", "gpu:2");
  EXPECT_TRUE(all.cluster.nodes.at(0).detects_gpus);
  const LoadedConfig some = Load("AutoDetect=nvml\nName=gpu Type=b File=/dev/nvidia0\n");
  EXPECT_FALSE(some.cluster.nodes.at(0).detects_gpus);
  EXPECT_THAT(GresWarnings(some), HasSubstr("lists only some"));
}

TEST(GresLines, WhatIsNotHonouredIsReported) {
  EXPECT_THAT(GresWarnings(Load("Name=gpu Flags=no_gpu_env,amd_gpu_env\n")),
              HasSubstr("error: Flags: no_gpu_env cannot be combined"));
  EXPECT_THAT(GresWarnings(Load("Name=gpu File=/dev/a MultipleFiles=/dev/b,/dev/c\n")),
              HasSubstr("error: MultipleFiles: a line may have only one File="));
  EXPECT_THAT(GresWarnings(Load("Name=gpu Type=a File=/dev/a0 Flags=amd_gpu_env\n"
                                "Name=gpu Type=a File=/dev/a1 Flags=opencl_env\n")),
              HasSubstr("an earlier line gives different flags for gpu:a"));
  EXPECT_THAT(GresWarnings(Load("Name=gpu Type=a Count=2 Cores=0-1\n")),
              HasSubstr("Cores: it is honoured only for GPUs that the line names"));
  EXPECT_THAT(GresWarnings(Load("Name=nic Count=2 Flags=explicit\n", "nic:4")),
              testing::AllOf(HasSubstr("'explicit' is not honoured"),
                             HasSubstr("add up to 2, but the 4 in slurm.conf are offered")));
  const std::string cards = "Name=gpu File=/dev/nvidia[0-1]\n";
  EXPECT_THAT(GresWarnings(Load(cards + "Name=shard Count=8 File=/dev/nvidia0\n", "gpu:2,shard:8")),
              HasSubstr("8 shards are spread evenly over its 2 GPUs"));
  EXPECT_EQ(
      GresWarnings(Load(cards + "Name=shard Count=8 File=/dev/nvidia[0-1]\n", "gpu:2,shard:8")),
      "");
}

}  // namespace
}  // namespace weft
