// Random workloads under random policies. Each seed gives the same run every time.
#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "os/file.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

// Plays the agent: a job ends when it is told to stop, or when `is_over` says so.
void EndJobs(TestCluster& c, absl::FunctionRef<bool(const Job&)> is_over) {
  std::vector<Report> reports;
  const Snapshot live = c.snapshot();
  for (const Job* job : live.StartedJobs()) {
    const bool stopped = job->state == JobState::kCompleting;
    if (!stopped && (job->state != JobState::kRunning || !is_over(*job))) continue;
    reports.push_back({{job->id, job->restarts}, {.stopped = stopped}});
    reports.push_back({{job->id, job->restarts, StepKind::kExtern}, {}});
  }
  c.Do([&](Core& core) {
    for (const Report& report : reports) core.AcceptReport(TestCluster::kAgent, report);
    return 0;
  });
  c.TakeOrders();
}

// Three users in two accounts below a third. The checks count from the jobs' allocations alone.
class Site {
 public:
  explicit Site(uint32_t seed) : random_(seed), c_(Config(), Accounts()) {}

  void Submit(const std::string& more = "") {
    const std::string options = absl::StrCat("-t", 5 + Below(40), " ",
                                             OneOf({"", "-n2", "-n3", "-N2", "-c4", "--gres=gpu:1",
                                                    "--gres=gpu:a:1", "--gpus=2", "-a1-3"}),
                                             " ", more);
    if (const auto job = c_.TrySubmit(options, User(1 + Below(3))); job.ok())
      watched_.push_back(*job);
  }

  void Step() {
    if (Below(40) == 0) {
      c_.Restart();
      c_.Attach();
    }
    c_.Advance(minutes(1 + Below(4)));
    Check();
    EndJobs(c_, [this](const Job&) { return Below(6) == 0; });
    Check();
  }

  void Disturb() {
    for (int count = Below(4); count > 0; --count)
      Submit(OneOf({"", "", "-q low", "--reservation=r"}));
    if (Below(30) == 0)
      c_.Reserve("r", absl::StrCat("StartTime=now+", Below(3000), " Duration=30 Accounts=uni ",
                                   OneOf({"NodeCnt=1", "CoreCnt=5"})))
          .IgnoreError();
    Check();
  }

  // Keeps small jobs coming, which is what starves large ones.
  void Press() {
    while (c_.List({.filter = {.states = {JobState::kPending}}}).size() < 12) {
      if (!c_.TrySubmit(absl::StrCat("-t", 5 + Below(40), OneOf({"", "", " --gres=gpu:1"})),
                        User(1 + Below(3)))
               .ok())
        break;
    }
  }

  std::string StillWaiting() {
    std::string jobs;
    for (const JobView& view :
         c_.List({.filter = {.jobs = watched_, .states = {JobState::kPending}}}))
      absl::StrAppend(&jobs, view.job.Label(), ":", view.reason, " ");
    return jobs;
  }

  int busiest() const { return busiest_; }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const std::vector<std::string>& choices) {
    return choices[Below(static_cast<int>(choices.size()))];
  }

  std::string Config() {
    return absl::StrCat(
        "AccountingStorageEnforce=limits,qos GresTypes=gpu PreemptType=preempt/qos PreemptMode=",
        OneOf({"REQUEUE", "CANCEL", "SUSPEND"}), " SchedulerParameters=limit_patience=60 ",
        OneOf({"", "PriorityWeightAge=1000 PriorityMaxAge=4:00:00 PriorityWeightFairshare=500"}),
        "\nNodeName=n[1-2] CPUs=4 Gres=gpu:a:2\nNodeName=n[3-4] CPUs=4 "
        "Gres=gpu:b:2\nPartitionName=p Nodes=ALL Default=YES\n");
  }

  std::string Accounts() {
    return absl::StrFormat(
        "QOS=low GraceTime=%d\nQOS=normal Preempt=low MaxTRESPU=cpu=%d,gres/gpu:a=%d\nAccount=uni "
        "QOS=normal,low GrpTRES=cpu=%d MaxJobs=%d\n"
        "Account=x Parent=uni Users=user1,user2 GrpTRES=node=%d GrpSubmitJobs=%d\nAccount=y "
        "Parent=uni Users=user3 GrpTRES=gres/gpu=%d\n",
        Below(2) * 200, caps_["user cpu"], caps_["user gres/gpu:a"], caps_["uni cpu"],
        caps_["user jobs"], caps_["x nodes"], caps_["x submitted"], caps_["y gres/gpu"]);
  }

  void Check() {
    std::map<std::pair<std::string, std::string>, double> held;  // By the cap's name, and whose.
    std::set<std::pair<std::string, uint32_t>> cores;
    std::set<std::string> nodes;
    c_.snapshot().jobs.ForEach([&](const JobEntry& entry) {
      const Job& job = entry.job;
      const std::string& user = job.spec->owner.user;
      held[{job.spec->account + " submitted", ""}] += std::max(job.array_tasks.size(), 1U);
      if (!job.attempt) return;
      ++held[{"user jobs", user}];
      for (const auto& [name, count] : TresOf(*job.attempt->allocation)) {
        held[{"uni " + name, ""}] += count;
        held[{job.spec->account + " " + name, ""}] += count;
        if (job.spec->Qos() == "normal") held[{"user " + name, user}] += count;
      }
      for (Slot slot = 0; slot < job.attempt->allocation->nodes.size(); ++slot) {
        const NodeAllocation& part = job.attempt->allocation->nodes[slot];
        if (job.spec->account == "x") nodes.insert(part.node);
        if (!job.attempt->Holds(slot)) continue;
        part.cpus.ForEach([&](uint32_t cpu) {
          EXPECT_TRUE(job.state == JobState::kSuspended || cores.emplace(part.node, cpu).second)
              << "a core of job " << job.Label();
        });
      }
    });
    held[{"x nodes", ""}] = static_cast<double>(nodes.size());
    for (const auto& [what, count] : held)
      EXPECT_TRUE(!caps_.contains(what.first) || count <= caps_[what.first])
          << what.first << " is " << count;
    busiest_ = std::max(busiest_, static_cast<int>(cores.size()));
  }

  std::mt19937 random_;
  std::map<std::string, int> caps_ = {
      {"user cpu", 4 + Below(6)},  {"user gres/gpu:a", 1 + Below(2)},
      {"user jobs", 2 + Below(5)}, {"uni cpu", 8 + Below(12)},
      {"x nodes", 2 + Below(3)},   {"x submitted", 15 + Below(20)},
      {"y gres/gpu", 2 + Below(2)}};
  TestCluster c_;
  std::vector<std::string> watched_;
  int busiest_ = 0;
};

TEST(PolicyProperty, NoLimitIsEverExceededAndNoCoreIsGivenTwice) {
  for (uint32_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Site site(seed);
    for (int round = 0; round < 120 && !HasFailure(); ++round) {
      site.Disturb();
      site.Step();
    }
    EXPECT_GE(site.busiest(), 6);
  }
}

TEST(PolicyProperty, NoJobStarvesWhileSmallOnesKeepComing) {
  for (uint32_t seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Site site(seed);
    for (int round = 0; round < 400 && (round < 20 || !site.StillWaiting().empty()); ++round) {
      if (round < 20) site.Submit();
      site.Press();
      site.Step();
    }
    EXPECT_EQ(site.StillWaiting(), "");
  }
}

TEST(FairShare, OverAMonthOnMannebackThreeBusyAccountsGetTheirShares) {
  const std::string site = "config/manneback/";
  TestCluster c(ReadFile(site + "slurm.conf").value(),
                ReadFile(site + "accounts.conf").value() +
                    "Account=a1 Users=user1\nAccount=a2 Users=user2 Fairshare=2\nAccount=a3 "
                    "Users=user3 Fairshare=3\n");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::array shapes = {"-p Def,cp3,keira,pauli,pelican,qclong -c32",
                             "-p cp3,keira -N2 --exclusive", "-p cp3 -n48", "-p gpu --gpus=2 -c8"};
  while (c.now() < TestCluster::kStart + std::chrono::days(30)) {
    std::map<uint32_t, uint32_t> waiting;
    c.snapshot().jobs.ForEach([&waiting](const JobEntry& entry) {
      if (!entry.job.attempt && entry.job.request->gpus.empty())
        waiting[entry.job.spec->owner.uid.value()] += entry.job.array_tasks.size();
    });
    for (uint32_t uid = 1; uid <= 3; ++uid) {
      for (size_t shape = 0; waiting[uid] < 200 && shape < shapes.size(); ++shape)
        c.Submit(absl::StrCat(shapes.at(shape), " -t", 360 + (random() % 1080),
                              shape == 3 ? " -a1-2" : " -a1-40"),
                 User(uid));
    }
    c.Advance(hours(1));
    EndJobs(c, [&random](const Job&) { return random() % 24 == 0; });
  }
  const UsageReport report = c.Report(TestCluster::kStart, c.now());
  const double all = ValueOf(report.allocated, kBillingTres);
  EXPECT_GT(ValueOf(report.allocated, kCpuTres) / ValueOf(report.capacity, kCpuTres), 0.6);
  ASSERT_EQ(report.records.size(), 3);
  for (size_t i = 0; i < 3; ++i) {
    const double share = static_cast<double>(i + 1) / 6;
    RecordProperty(report.records[i].account,
                   absl::StrCat(ValueOf(report.records[i].used.tres, kBillingTres) / all));
    EXPECT_NEAR(ValueOf(report.records[i].used.tres, kBillingTres) / all, share, 0.05 * share);
  }
}

}  // namespace
}  // namespace weft
