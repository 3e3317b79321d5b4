// An agent's own check of a job's owner, for a controller that sends no entry with the launch.
#include "exec/owner_check.h"

#include "os/process.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using Kind = LaunchVerdict::Kind;

constexpr uint32_t kUnusedId = 3'999'999'999;

class OwnerOnNode : public testing::Test {
 protected:
  LaunchVerdict Check(const Owner& owner) {
    auto launch = std::make_shared<Launch>();
    launch->job.spec = std::make_shared<JobSpec>(JobSpec{.owner = owner});
    order_ = {.launch = std::move(launch)};
    const auto queued_at = UserCache::Clock::now();
    LaunchVerdict verdict;
    WaitUntil(Duration(60),
              [&] { return (verdict = check_.OnNode(order_, queued_at)).kind != Kind::kWait; });
    return verdict;
  }

  UserCache users_;
  OwnerCheck check_{users_, [] {}};
  Order order_;
};

TEST_F(OwnerOnNode, TheNodeFindsTheGroups) {
  ASSERT_EQ(Check({Uid(0), Gid(0), "root"}).kind, Kind::kGo);
  EXPECT_EQ(order_.owner->groups, GroupsOf("root", Gid(0)));
  EXPECT_EQ(order_.owner->home, FindUser(Uid(0)).home);
}

TEST_F(OwnerOnNode, AUidOfAnotherNameIsRefused) {
  const LaunchVerdict verdict = Check({Uid(0), Gid(0), "ann"});
  EXPECT_EQ(verdict.kind, Kind::kRefuse);
  EXPECT_EQ(verdict.cause, "the job's owner ann is gone: uid 0 now belongs to root");
}

TEST_F(OwnerOnNode, ANodeNeedsNoEntryForTheUser) {
  ASSERT_EQ(Check({Uid(kUnusedId), Gid(kUnusedId), "no-such-user"}).kind, Kind::kGo);
  EXPECT_EQ(order_.owner->groups, std::vector{Gid(kUnusedId)});
}

}  // namespace
}  // namespace weft
