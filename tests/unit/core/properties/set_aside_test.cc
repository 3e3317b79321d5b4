// Under a random workload, what ExclusiveUser and reservations set aside is kept, and nothing more.
// The checks count from the started jobs themselves, and not from the resource plan.
#include <random>
#include <set>

#include "absl/strings/str_split.h"
#include "tests/unit/support/liveness.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {
namespace set_aside {

constexpr Text kSite =
    "GresTypes=gpu Licenses=lic:4\nNodeName=n[1-3] CPUs=4\nNodeName=g CPUs=9 CoreSpecCount=1 "
    "Gres=gpu:4\n"
    "PartitionName=all Nodes=ALL Default=YES LLN=YES\nPartitionName=own Nodes=n[2-3] "
    "ExclusiveUser=YES\n";

// Every job ends by itself before its limit, so none overruns into a reservation.
void Play(TestCluster& c, std::mt19937& dice) {
  const auto one_of = [&dice](const std::vector<std::string>& texts) {
    return texts[dice() % texts.size()];
  };
  const std::vector<std::string> running = absl::StrSplit(c.Running(), ' ', absl::SkipEmpty());
  if (dice() % 3 == 0 && !running.empty()) return c.End(one_of(running));
  if (dice() % 4 == 0) {
    for (const std::string& job : running) {
      if (c.View(job).job.DueTime(c.now()) <= c.now() + std::chrono::minutes(3)) c.End(job);
    }
    return c.Advance(std::chrono::minutes(1));
  }
  std::string options = absl::StrCat("-t", 5 + (dice() % 20));
  options +=
      one_of({"", "", " -p own", " -p own,all", " --reservation=cards", " --reservation=loose"});
  options += one_of({"", " -c2", " -N2", " --gres=gpu:1", " --gres=gpu:2", " -c3 -w g"});
  options += one_of({"", "", " -L lic:1", " -L lic:2"});
  c.TrySubmit(options, User(1 + (dice() % 3))).IgnoreError();
}

void ExpectOneUserOnOwnedNodes(const Snapshot& live) {
  live.nodes.ForEach([&](const NodeEntry& node) {
    std::set<Uid> users;
    bool owned = false;
    for (const NodeJob& running : node.jobs) {
      const Job& job = *live.FindJob(running.job);
      users.insert(job.spec->owner.uid);
      owned |= job.attempt->allocation->partition == "own";
    }
    EXPECT_TRUE(!owned || users.size() == 1) << node.record.name;
  });
}

// Returns how many jobs the reservation `cards` has drawn in.
int ExpectCardsAreKept(const Snapshot& live, Time now) {
  const Reservation* cards = FindReservation(*live.reservations, "cards");
  if (cards == nullptr || !cards->IsActive(now)) return 0;
  TresValues inside;
  TresValues outside;
  int drawn = 0;
  for (const Job* job : live.StartedJobs()) {
    TresValues& sum = job->request->reservation == "cards" ? inside : outside;
    const Allocation& held = *job->attempt->allocation;
    AddTres(sum, TresOf(0, Mib(), 0, held.Gres(), held.licenses), 1);
    for (const NodeAllocation& node : held.nodes)
      AddTres(sum, "cpu on " + node.node, node.cpus.size());
    drawn += job->request->reservation_is_magnetic ? 1 : 0;
  }
  for (const auto& [tres, reserved, all] :
       {std::tuple("cpu on g", 3, 8), std::tuple("gres/gpu", 2, 4),
        std::tuple("license/lic", 2, 4)}) {
    EXPECT_LE(ValueOf(inside, tres), reserved) << tres;
    EXPECT_LE(ValueOf(outside, tres), all - reserved) << tres;
  }
  return drawn;
}

TEST(SetAside, IsKeptUnderARandomWorkloadAndNoJobWaitsInVain) {
  int drawn = 0;
  for (uint32_t seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 dice(seed);
    TestCluster c{std::string(kSite)};
    ASSERT_OK(c.Reserve("cards",
                        "StartTime=now+5minutes Duration=20 Users=user1,user2 Nodes=g "
                        "TRES=cpu=3,gres/gpu=2,license/lic=2 Flags=MAGNETIC"));
    ASSERT_OK(c.Reserve("loose",
                        "StartTime=now+10minutes Duration=10 Users=user2,user3 Nodes=g,n3 "
                        "CoreCnt=4 Licenses=lic:1 Flags=FLEX"));
    for (int event = 0; event < 200; ++event) {
      Play(c, dice);
      c.Attach();  // Asks for a pass, so that the plan is of this time.
      const Snapshot live = c.snapshot();
      ExpectOneUserOnOwnedNodes(live);
      drawn += ExpectCardsAreKept(live, c.now());
      EXPECT_EQ(FindStartableJob(live, c.now(), [](const Job&) { return false; }), nullptr)
          << event;
    }
  }
  EXPECT_GT(drawn, 0);
}

}  // namespace set_aside
}  // namespace
}  // namespace weft
