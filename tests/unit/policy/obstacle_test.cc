#include "policy/obstacle.h"

#include <gmock/gmock.h>

namespace weft {
namespace {

TEST(Obstacle, AdviceFollowsTheCause) {
  const Obstacle obstacle{Obstacle::Kind::kLimit, "PartitionNodeLimit", "Phrase", "needs n[1-2]"};
  EXPECT_EQ(obstacle.Message(), "Phrase: needs n[1-2]");
  EXPECT_EQ(obstacle.Message("try -N1"), "Phrase: needs n[1-2]; try -N1");
  EXPECT_EQ(PolicyReasonIn(obstacle.Message()), std::nullopt);
}

TEST(Obstacle, TheReasonOfAPolicyLimitStaysLastWhereClientsFindIt) {
  const Obstacle obstacle{Obstacle::Kind::kPolicy, "QOSGrpCpuLimit", kPolicyPhrase, "too many"};
  const std::string message = obstacle.Message("try -w n[1-2]");
  EXPECT_THAT(message, testing::EndsWith("limits): too many; try -w n[1-2] [QOSGrpCpuLimit]"));
  EXPECT_EQ(PolicyReasonIn(message), "QOSGrpCpuLimit");
}

}  // namespace
}  // namespace weft
