#include "node/gpu_view.h"

#include "absl/strings/str_join.h"
#include "node/memory_binding.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

std::string Names(const std::vector<VisibleGpu>& gpus) {
  return absl::StrJoin(gpus, ",",
                       [](std::string* text, const VisibleGpu& gpu) { *text += gpu.name; });
}

TEST(GpuView, IsCountedFromInsideUnlessAllCanBeOpened) {
  const IndexSet numbers = IndexSet::From({1, 3});
  NodeAllocation held;
  EXPECT_EQ(Names(ViewGpus(held, numbers, true)), "0,1");
  EXPECT_EQ(Names(ViewGpus(held, numbers, false)), "1,3");
  held.devices = {{"gpu", 1, {}, "GPU-a"}, {"gpu", 3, {}, "GPU-b"}};
  EXPECT_EQ(Names(ViewGpus(held, numbers, true)), "0,1");
  EXPECT_EQ(Names(ViewGpus(held, numbers, false)), "GPU-a,GPU-b");
  held.devices[1].uuid = "MIG-c";
  EXPECT_EQ(Names(ViewGpus(held, numbers, true)), "GPU-a,MIG-c");
}

TEST(GpuView, IsCountedInTheDriversOrder) {
  const NodeAllocation held{
      .devices = {{"gpu", 0, {"/dev/nvidia0"}}, {"gpu", 2, {"/dev/nvidia2"}}}};
  const std::vector<DetectedGpu> detected = {{"", "GPU-a", {"/dev/nvidia1"}},
                                             {"", "GPU-b", {"/dev/nvidia2"}},
                                             {"", "GPU-c", {"/dev/nvidia0"}}};
  EXPECT_EQ(Names(ViewGpus(held, IndexSet::From({0, 2}), true, detected)), "1,0");
  EXPECT_EQ(Names(ViewGpus(held, IndexSet::From({0, 2}), false, detected)), "2,1");
}

// Four tasks on CPUs 0 to 3, with two GPUs near each half.
std::string Bind(Text binding, uint32_t gpus_per_task = 0) {
  const IndexSet low = IndexSet::From({0, 1});
  const IndexSet high = IndexSet::From({2, 3});
  const std::vector<VisibleGpu> all = {
      {"a", 0, low}, {"b", 1, low}, {"c", 2, high}, {"d", 3, high}};
  const absl::StatusOr<GpuBinding> parsed = ParseGpuBinding(binding);
  if (!parsed.ok()) return MessageOf(parsed);
  std::vector<std::string> tasks;
  for (uint32_t task = 0; task < 4; ++task) {
    const auto own = GpusOfTask(*parsed, all, {task, IndexSet::Of(task), gpus_per_task});
    if (!own.ok()) return MessageOf(own);
    tasks.push_back(Names(*own));
  }
  return absl::StrJoin(tasks, " ");
}

TEST(GpuBinding, GivesEachTaskItsOwn) {
  EXPECT_EQ(Bind(""), "a,b,c,d a,b,c,d a,b,c,d a,b,c,d");
  EXPECT_EQ(Bind("", 1), "a b c d");
  EXPECT_EQ(Bind("none", 1), Bind(""));
  EXPECT_EQ(Bind("verbose,Closest"), "a,b a,b c,d c,d");
  EXPECT_EQ(Bind("single:2"), "a a b b");
  EXPECT_EQ(Bind("per_task:2"), "a,b c,d a,b c,d");
  EXPECT_EQ(Bind("map_gpu:3*2,0"), "d d a d");
  EXPECT_EQ(Bind("mask_gpu:0x5,0x2"), "a,c b a,c b");
  EXPECT_THAT(Bind("map_gpu:4"), testing::HasSubstr("names GPU 4, and the step has 4"));
  EXPECT_THAT(Bind("nearest"), testing::HasSubstr("is not none, closest"));
}

TEST(MemoryBinding, NamesTheNumaNodesOfATask) {
  const NumaNodes machine{{0, 2}, {IndexSet::From({0, 1}), IndexSet::From({2, 3})}};
  const auto nodes = [&machine](Text binding, uint32_t task, const Cpus& cpus) {
    const auto found = NumaNodesOfTask(*ParseMemoryBinding(binding), machine, task, cpus);
    return found.ok() ? found->ToRanges() : MessageOf(found);
  };
  EXPECT_EQ(nodes("none", 0, {3}), "");
  EXPECT_EQ(nodes("local", 0, {3}), "2");
  EXPECT_EQ(nodes("prefer", 0, {1, 2}), "0,2");
  EXPECT_EQ(nodes("rank", 3, {0}), "2");
  EXPECT_EQ(nodes("v,map_mem:2,0", 1, {3}), "0");
  EXPECT_EQ(nodes("mask_mem:0x3", 0, {0}),
            "--mem-bind names the NUMA nodes 0-1, and the machine has 0,2");
  EXPECT_FAILS(ParseMemoryBinding("far"), "is not quiet");
}

}  // namespace
}  // namespace weft
