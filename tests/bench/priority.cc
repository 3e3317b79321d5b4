// What it costs to give 100,000 waiting jobs of 1,000 users new priorities.
#include <benchmark/benchmark.h>

#include "absl/strings/str_format.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr uint32_t kUsers = 1000;
constexpr uint32_t kJobs = 100'000;
constexpr Duration kPeriod = std::chrono::minutes(5);

std::string ManyAccounts() {
  std::string text = "QOS=normal MaxTRESPerUser=cpu=4096\n";
  for (uint32_t account = 0; account < kUsers / 10; ++account)
    absl::StrAppendFormat(&text, "Account=a%d Fairshare=%d\n", account, 1 + (account % 7));
  for (uint32_t user = 1; user <= kUsers; ++user)
    absl::StrAppendFormat(&text, "User=user%d Account=a%d\n", user, user % (kUsers / 10));
  return text;
}

// A full cluster of 1,000 nodes, on which every user is being charged. Each user's waiting jobs
// have `shapes` different requests.
void Fill(Core& core, uint32_t shapes) {
  const auto payload = std::make_shared<Payload>(Payload{"#!/bin/sh\n", {}});
  const auto submit = [&](uint32_t number, uint32_t tasks, Duration limit) {
    core.Submit(User(1 + (number % kUsers)),
                {.spec = {.work_dir = "/"}, .request = {.time_limit = limit, .tasks = tasks}},
                payload)
        .value();
  };
  core.ConnectAgent(AgentId(1), {}).IgnoreError();
  for (uint32_t job = 0; job < kUsers; ++job) submit(job, 64, std::chrono::days(300));
  while (core.NextWake() == kNoTime) core.Finish();
  for (uint32_t job = 0; job < kJobs; ++job)
    submit(job, 1 + (job / kUsers % shapes), std::chrono::hours(1));
  core.Finish();
}

// One PriorityCalcPeriod: decay, charges, Fair Tree and a pass of the scheduler. Then the priority
// of every job is worked out, which the scheduler itself has no need to do.
void Reprioritise(benchmark::State& state) {
  MemoryStore store;
  Time now = TestCluster::kStart;
  Core core(ClusterFrom("AccountingStorageEnforce=limits PriorityWeightFairshare=100000 "
                        "PriorityWeightAge=1000 PriorityWeightJobSize=1000\n"
                        "NodeName=n[1-1000] CPUs=64\nPartitionName=p Nodes=ALL Default=YES\n",
                        ManyAccounts()),
            {}, store, now);
  Fill(core, static_cast<uint32_t>(state.range(0)));
  while (state.KeepRunning()) {
    core.Begin(now += kPeriod);
    benchmark::DoNotOptimize(core.Finish());
    const Snapshot live = core.TakeSnapshot();
    uint32_t waiting = 0;
    live.jobs.ForEach([&](const JobEntry& entry) {
      if (!live.ClassOf(entry)) return;
      const PrioritySettings& settings = live.cluster().settings.priority;
      benchmark::DoNotOptimize(live.ClassOf(entry)->choices.front().ranking.RankOf(
          KeyOf(settings, entry.job), live.PriorityContextAt(now)));
      ++waiting;
    });
    if (waiting != kJobs || live.shares->charged_until != now)
      state.SkipWithError("the jobs were not all reprioritised");
  }
}

}  // namespace
}  // namespace weft

// NOLINTBEGIN(bugprone-exception-escape)
BENCHMARK(weft::Reprioritise)
    ->ArgName("shapes")
    ->Arg(1)
    ->Arg(10)
    ->Arg(100)
    ->Unit(benchmark::kMillisecond)
    ->Iterations(30);
BENCHMARK_MAIN();
// NOLINTEND(bugprone-exception-escape)
