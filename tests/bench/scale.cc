// The core at the size of the largest clusters: how long a decision takes, how much memory the
// queue needs, and how long a forecast for all of it.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <random>

#include "absl/strings/str_format.h"
#include "tests/bench/timing.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr uint32_t kUsers = 1000;
constexpr uint32_t kShapes = 1000;
constexpr uint32_t kJobsPerNode = 100;
constexpr AgentId kAgent{1};

Cluster MixedCluster(uint32_t nodes) {
  std::string accounts;
  for (uint32_t account = 0; account < kUsers / 10; ++account)
    absl::StrAppendFormat(&accounts, "Account=a%d Fairshare=%d\n", account, 1 + (account % 7));
  for (uint32_t user = 1; user <= kUsers; ++user)
    absl::StrAppendFormat(&accounts, "User=user%d Account=a%d\n", user, user % (kUsers / 10));
  return ClusterFrom(
      absl::StrFormat(
          "GresTypes=gpu PriorityWeightFairshare=100000 PriorityWeightAge=10000 "
          "PriorityWeightJobSize=1000\n"
          "NodeName=c[1-%d] Sockets=2 CoresPerSocket=32 RealMemory=256000\n"
          "NodeName=m[1-%d] Sockets=2 CoresPerSocket=64 RealMemory=1024000\n"
          "NodeName=g[1-%d] Sockets=2 CoresPerSocket=16 RealMemory=512000 Gres=gpu:4\n"
          "PartitionName=cpu Nodes=c[1-%d],m[1-%d] Default=YES\nPartitionName=gpu Nodes=g[1-%d]\n",
          nodes * 3 / 5, nodes / 5, nodes / 5, nodes * 3 / 5, nodes / 5, nodes / 5),
      accounts);
}

// No two numbers give the same request.
ResourceRequest RequestOf(uint32_t number) {
  std::minstd_rand random(number * 7919 + 1);
  random.discard(4);
  const auto pick = [&random](std::initializer_list<uint32_t> values) {
    return std::data(values)[random() % values.size()];
  };
  ResourceRequest request{.time_limit = std::chrono::hours(pick({1, 2, 4, 12, 24, 48})) +
                                        std::chrono::minutes(number / kShapes)};
  request.min_nodes = pick({1, 1, 1, 1, 1, 1, 2, 4, 16});
  request.tasks_per_node = pick({4, 8, 16, 32});
  request.memory = {MemoryBasis::kPerNode,
                    Mib((pick({8, 32, 64, 128}) * 1000) + (number % kShapes))};
  if (random() % 5 == 0) {
    request.partitions = {"gpu"};
    request.gres = absl::StrCat("gpu:", pick({1, 1, 2, 4}));
  }
  return request;
}

// Every node is busy, and a hundred jobs wait for each. Users and shapes are drawn independently.
class Site {
 public:
  Site(uint32_t nodes, bool own_shapes)
      : own_shapes_(own_shapes), core_(MixedCluster(nodes), {}, store_, now_) {
    core_.ConnectAgent(kAgent, {}).IgnoreError();
    while (waiting_ < int64_t{nodes} * kJobsPerNode) {
      for (int job = 0; job < 1000; ++job) Submit();
      for (int64_t before = -1; std::exchange(before, starts_) != starts_;) Finish();
    }
  }

  // What the controller does, without the disk, when a job comes or ends. Ten take a second. The
  // end of a job with an extern step takes a second batch.
  void Decide() {
    if (++batches_ % 10 == 0) now_ += Duration(1);
    core_.Begin(now_);
    if (batches_ % 2 == 0) {
      Submit();
    } else {
      std::swap(running_[random_() % running_.size()], running_.back());
      core_.AcceptReport(kAgent, {running_.back(), {}});
      running_.pop_back();
    }
    Finish();
    if (stopped_.empty()) return;
    core_.Begin(now_);
    for (const StepId& extern_step : std::exchange(stopped_, {}))
      core_.AcceptReport(kAgent, {extern_step, {}});
    Finish();
  }

  const Snapshot& snapshot() const { return snapshot_; }
  Time now() const { return now_; }
  int64_t waiting() const { return waiting_; }
  int64_t starts() const { return starts_; }

 private:
  void Submit() {
    const uint32_t shape = own_shapes_ ? submitted_++ : static_cast<uint32_t>(random_() % kShapes);
    core_
        .Submit(User(1 + (random_() % kUsers)),
                {.spec = {.name = "job", .work_dir = "/home/user/project"},
                 .request = RequestOf(shape)},
                payload_)
        .value();
    ++waiting_;
  }

  void Finish() {
    for (const auto& [agent, order] : core_.Finish().orders) {
      if (order.step_id.kind == StepKind::kExtern) {
        if (order.kind == OrderKind::kStop) stopped_.push_back(order.step_id);
        continue;
      }
      if (order.kind != OrderKind::kLaunch) continue;
      running_.push_back(order.step_id);
      --waiting_;
      ++starts_;
    }
    snapshot_ = core_.TakeSnapshot();
  }

  bool own_shapes_;
  MemoryStore store_;
  Time now_ = TestCluster::kStart;
  Core core_;
  Snapshot snapshot_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): the same site each time.
  std::shared_ptr<const Payload> payload_ = std::make_shared<Payload>(Payload{"#!/bin/sh\n", {}});
  std::vector<StepId> running_;
  std::vector<StepId> stopped_;  // Extern steps whose end is yet to be reported.
  uint32_t submitted_ = 0;
  int64_t waiting_ = 0;
  int64_t starts_ = 0;
  int64_t batches_ = 0;
};

double HeapMegabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

void Decisions(benchmark::State& state) {
  const double before = HeapMegabytes();
  Site site(static_cast<uint32_t>(state.range(0)), state.range(1) != 0);
  state.counters["MB"] = HeapMegabytes() - before;
  const int64_t started = site.starts();
  std::vector<double> millis;
  while (state.KeepRunning()) millis.push_back(Millis([&site] { site.Decide(); }));
  state.counters["p50_ms"] = Percentile(millis, 50);
  state.counters["p99_ms"] = Percentile(millis, 99);
  state.counters["worst_ms"] = Percentile(millis, 100);
  state.counters["starts"] = static_cast<double>(site.starts() - started);
  int64_t estimated = 0;
  state.counters["forecast_s"] =
      Millis([&] { estimated = std::ssize(EstimateStarts(site.snapshot(), site.now()).jobs); }) /
      1000;
  if (estimated != site.waiting() || site.starts() == started)
    state.SkipWithError("a job has no estimate, or none started");
}

}  // namespace
}  // namespace weft

// NOLINTBEGIN(bugprone-exception-escape)
BENCHMARK(weft::Decisions)
    ->ArgNames({"nodes", "own_shapes"})
    ->ArgsProduct({{1000, 10'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond)
    ->Iterations(4000);
BENCHMARK_MAIN();
// NOLINTEND(bugprone-exception-escape)
