// Plain directories stand in for the cgroups here. tests/e2e/cases/node/extern-step.t has real
// ones.
#include "daemon/agent/bare_extern_steps.h"

#include <filesystem>

#include "os/process.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/temporary_directory.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class BareExternStepsTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(MakeDirectory(folder_, 0700));
    roots_.set_unified(folder_ + "/cgroups");
    ASSERT_OK(MakeDirectory(roots_.unified(), 0700));
  }

  void StartOnTwoNodes(BareExternSteps& steps, uint32_t job) const {
    spool::ShepherdSpec spec;
    *spec.mutable_cgroups() = roots_;
    spec.set_cgroup_name("extern");
    for (const char* name : {"n1", "n2"}) {
      spool::NodeSpec& node = *spec.add_nodes();
      node.set_name(name);
      node.set_job_cgroup(absl::StrCat(job, ".0@", name));
    }
    steps.Start(ExternOf(job), spec);
  }
  bool AwaitRecord(uint32_t job) const {
    return WaitUntil(Duration(60),
                     [&] { return Exists(absl::StrCat(folder_, "/", job, ".0.extern")); });
  }
  static Report AwaitReport(BareExternSteps& steps) {
    std::vector<Report> reports;
    WaitUntil(Duration(60), [&] { return !(reports = steps.TakeEnded()).empty(); });
    return reports.at(0);
  }
  static StepId ExternOf(uint32_t job) { return {JobId(job), 0, StepKind::kExtern}; }
  std::vector<std::string> JobCgroups() const { return ListDirectory(roots_.unified()).value(); }

  TemporaryDirectory temporary_;
  std::string folder_ = temporary_ / "spool";
  spool::CgroupRoots roots_;
};

TEST_F(BareExternStepsTest, TheNextAgentAdoptsThemAndStopsEachByItself) {
  {
    BareExternSteps first(folder_, roots_);
    for (const uint32_t job : {1, 11}) StartOnTwoNodes(first, job);
    ASSERT_TRUE(AwaitRecord(11));
  }
  BareExternSteps steps(folder_, roots_);
  EXPECT_THAT(steps.Recover(), ElementsAre(ExternOf(1), ExternOf(11)));
  steps.Stop(ExternOf(1));
  const Report report = AwaitReport(steps);
  EXPECT_EQ(report.step_id, ExternOf(1));
  EXPECT_EQ(report.result.fault, "");
  EXPECT_THAT(JobCgroups(), ElementsAre("11.0@n1", "11.0@n2"));
  steps.StopAllAndWait();
  EXPECT_THAT(JobCgroups(), IsEmpty());
  EXPECT_THAT(ListDirectory(folder_).value(), ElementsAre("cgroups"));
}

TEST_F(BareExternStepsTest, AStopLeavesTheJobsCgroupToAStepThatStillUsesIt) {
  BareExternSteps steps(folder_, roots_);
  StartOnTwoNodes(steps, 1);
  ASSERT_TRUE(AwaitRecord(1));
  ASSERT_OK(MakeDirectory(roots_.unified() + "/1.0@n2/step1", 0700));
  steps.StopAllAndWait();
  EXPECT_THAT(JobCgroups(), ElementsAre("1.0@n2"));
  EXPECT_THAT(ListDirectory(roots_.unified() + "/1.0@n2").value(), ElementsAre("step1"));
}

TEST_F(BareExternStepsTest, ACgroupThatCannotBeMadeIsAFaultOfTheNode) {
  std::filesystem::remove(roots_.unified());
  BareExternSteps steps(folder_, roots_);
  StartOnTwoNodes(steps, 1);
  const Report report = AwaitReport(steps);
  EXPECT_EQ(report.result.node, "n1");
  EXPECT_THAT(report.result.fault, HasSubstr("No cgroup can be made"));
  EXPECT_THAT(steps.Live(), IsEmpty());
  EXPECT_THAT(ListDirectory(folder_).value(), IsEmpty());
}

}  // namespace
}  // namespace weft
