// Every kind of event in random order. Each seed gives the same run every time.
#include <random>
#include <set>

#include "codec/job.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr int kTasks = 6;

class Storm {
 public:
  explicit Storm(uint32_t seed) : random_(seed) {}

  void Blow() {
    const int choice = Below(20);
    if (choice < 4 || submissions_.empty()) return Submit();
    if (choice < 9) return Report();
    if (choice < 14)
      return Ignore(c_.Control(static_cast<JobAction>(Below(static_cast<int>(JobAction::kUpdate))),
                               AnyJob()));
    if (choice < 16) {
      return Ignore(
          c_.Update(AnyJob(), OneOf({"Dependency=" + AnyDependency(), "JobName=" + AnyName(),
                                     "ArrayTaskThrottle=1", "TimeLimit=2", "Nice=5"})));
    }
    if (choice == 16) return c_.Advance(Duration(Below(100)));
    if (choice == 17) return Restart();
    Ignore(c_.Do([&](Core& core) {
      if (choice == 18)
        return core.UpdateNodes(
            Admin(), {OneOf({"n1", "n2"}), OneOf({"down", "drain", "resume", "resume"}), "storm"});
      const std::vector<StepId>& runs = c_.agent_steps();
      return runs.empty() ? absl::OkStatus()
                          : core.CreateStep(Admin(), {.job = runs[Below(std::ssize(runs))].job,
                                                      .overlap = true})
                                .status();
    }));
  }

  // No task is lost or doubled, and no run is launched twice.
  void Check() {
    std::map<std::string, int> tasks;
    for (const JobView& view : c_.List())
      tasks[absl::StrCat(view.job.SubmissionId().value())] +=
          std::max<int>(view.job.array_tasks.size(), 1);
    ASSERT_EQ(tasks, submissions_);
    for (const Order& order : c_.TakeOrders())
      ASSERT_TRUE(order.kind != OrderKind::kLaunch || launched_.insert(order.step_id).second);
  }

  // With the nodes back and the holds lifted, only what can never run is left.
  void Calm() {
    ASSERT_OK(
        c_.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n[1-2]", "resume", ""}); }));
    for (int round = 0; round < 50; ++round) {
      for (const auto& [id, tasks] : submissions_) c_.Control(JobAction::kRelease, id);
      while (!c_.agent_steps().empty()) Report();
      c_.Advance(std::chrono::minutes(5));
    }
    Check();
    const Snapshot live = c_.snapshot();
    live.jobs.ForEach([&live](const JobEntry& entry) {
      EXPECT_NE(entry.job.dependencies.Overall(), Verdict::kSatisfied) << entry.job.Label();
      for (const Dependency& term : entry.job.dependencies.terms) {
        if (term.verdict != Verdict::kUnfulfilled || term.type == DependencyType::kSingleton)
          continue;
        EXPECT_TRUE(live.AnyNamed(term.target))
            << entry.job.Label() << " waits for " << term.target.ToString() << ", which has ended";
      }
    });
  }

 private:
  template <typename T>
  static void Ignore(const T& /*answer*/) {}
  int Below(int64_t limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const std::vector<std::string>& choices) {
    return choices[Below(std::ssize(choices))];
  }
  std::string AnyName() { return OneOf({"a", "b", "c"}); }

  std::string AnyJob() {
    const auto& [id, tasks] = *std::next(submissions_.begin(), Below(std::ssize(submissions_)));
    return tasks == 1 ? id : id + OneOf({"", absl::StrCat("_", 1 + Below(kTasks)), "_[2-4]"});
  }

  std::string AnyDependency() {
    if (submissions_.empty() || Below(5) == 0) return "singleton";
    const std::string type =
        OneOf({"after:", "afterany:", "afterok:", "afternotok:", "aftercorr:", "aftercorr:"});
    const std::string first = type + AnyJob();
    return first + OneOf({"", "", ",aftercorr:" + AnyJob(), "?afterany:" + AnyJob()});
  }

  void Submit() {
    const std::string array = OneOf({"", "", "-a1-6", "-a1-6%2"});
    const std::string dependency = Below(2) == 0 ? "" : "-d " + AnyDependency();
    const std::string extra =
        OneOf({"", "", "-H", "-N2", "--kill-on-invalid-dep", "--no-requeue", "--mail-type=ALL"});
    const auto id =
        c_.TrySubmit(absl::StrCat("-t3 -J", AnyName(), " ", array, " ", dependency, " ", extra));
    if (id.ok()) submissions_[*id] = array.empty() ? 1 : kTasks;
  }

  void Report() {
    if (c_.agent_steps().empty()) return;
    const StepId step_id = c_.agent_steps()[Below(std::ssize(c_.agent_steps()))];
    c_.Do([&](Core& core) {
      core.AcceptReport(TestCluster::kAgent, {step_id, {.exit_code = Below(4) / 3}});
      return 0;
    });
  }

  // What was stored is all that there was.
  void Restart() {
    const auto jobs = [this] {
      std::vector<std::string> records;
      c_.snapshot().jobs.ForEach([&records](const JobEntry& entry) {
        records.push_back(Encode(entry.job).SerializeAsString());
      });
      return records;
    };
    const std::vector<std::string> before = jobs();
    c_.Restart();
    EXPECT_TRUE(jobs() == before);
    c_.Attach();
  }

  std::mt19937 random_;
  TestCluster c_{"NodeName=n[1-2] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n"};
  std::map<std::string, int> submissions_;
  std::set<StepId> launched_;
};

TEST(Storm, NoJobIsLostDoubledOrLeftWaitingForNothing) {
  for (uint32_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Storm storm(seed);
    for (int event = 0; event < 150 && !HasFailure(); ++event) {
      storm.Blow();
      storm.Check();
    }
    storm.Calm();
  }
}

}  // namespace
}  // namespace weft
