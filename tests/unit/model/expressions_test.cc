#include "model/constraint.h"
#include "model/job.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

bool Passes(Text constraint, const std::vector<std::string>& features) {
  return ParseConstraint(constraint)->every_node.Passes(features);
}

TEST(Constraint, OperatorsBindFromLeftToRight) {
  EXPECT_FALSE(Passes("a|b&c", {"a"}));
  EXPECT_TRUE(Passes("a|(b&c)", {"a"}));
  EXPECT_TRUE(Passes("a&b|c", {"c"}));
  for (const Text text : {"a&", "(a", "a)", "[a|b", "a*", "a*0", "&"})
    EXPECT_FALSE(ParseConstraint(text).ok()) << text;
  EXPECT_FALSE(ParseConstraint(std::string(4000, '(')).ok());
}

TEST(Dependencies, AreShownWithTheirVerdicts) {
  EXPECT_EQ(ParseDependencies("afterok:1:2_3,singleton")->ToString(),
            "afterok:1(unfulfilled),afterok:2_3(unfulfilled),singleton(unfulfilled)");
  EXPECT_EQ(ParseDependencies("after:1+5?7")->ToString(),
            "after:1+5(unfulfilled)?afterany:7(unfulfilled)");
  EXPECT_FAILS(ParseDependencies("afterokk:1"), "did you mean afterok");
  EXPECT_FAILS(ParseDependencies("afterok:1,afterok:2?afterok:3"), "not both");
  EXPECT_FALSE(ParseDependencies("afterok:").ok());
}

TEST(StreamPath, FillsInPatterns) {
  const auto path = [](const std::string& pattern) {
    const Job job{.id = JobId(15),
                  .array_id = JobId(12),
                  .array_tasks = IndexSet::Of(3),
                  .spec = std::make_shared<JobSpec>(
                      JobSpec{.name = "sim", .work_dir = "/w", .output = pattern})};
    return StreamPath(job, Stream::kError);
  };
  EXPECT_EQ(path(""), "/w/slurm-12_3.out");
  EXPECT_EQ(path("/l/%x-%4j-%%-%q-%"), "/l/sim-0015-%-%q-%");
  EXPECT_EQ(path("\\%j"), "/w/%j");
}

}  // namespace
}  // namespace weft
