// How long an edit of reservations, accounts, partitions or nodes holds up the core, while 10,000
// or 100,000 jobs wait that it does not affect.
#include <benchmark/benchmark.h>

#include <functional>

#include "absl/strings/str_format.h"
#include "tests/bench/timing.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr uint32_t kNodes = 1000;
constexpr uint32_t kUsers = 200;
constexpr uint32_t kRequests = 10;
constexpr uint32_t kSideJobs = 100;
constexpr uint32_t kSideUser = kUsers + 1;

struct Variant {
  std::string settings;
  std::string side_nodes;
  std::string more_nodes;
};

// Most jobs are in the partition "main". The edits concern the partition and the account "side".
Cluster ClusterOf(const Variant& variant) {
  std::string accounts =
      absl::StrFormat("Account=side Users=user%d\nAccount=open Users=%%guests\n", kSideUser);
  for (uint32_t user = 1; user <= kUsers; ++user)
    absl::StrAppendFormat(&accounts, "Account=a%d Users=user%d GrpTRES=cpu=9999\n", user, user);
  return ClusterFrom(
      absl::StrFormat("AccountingStorageEnforce=limits GresTypes=gpu PriorityWeightAge=1000 "
                      "PriorityWeightFairshare=10000 %s\n"
                      "NodeName=n[1-%d] CPUs=64\nNodeName=s[1-8] CPUs=64 %s\n%s\n"
                      "PartitionName=main Nodes=n[1-%d] Default=YES\n"
                      "PartitionName=side Nodes=s[1-8]\n",
                      variant.settings, kNodes, variant.side_nodes, variant.more_nodes, kNodes),
      accounts);
}

// Every node is busy. The number of classes does not depend on the number of waiting jobs.
class Site {
 public:
  explicit Site(uint32_t waiting) : core_(ClusterOf({}), {}, store_, TestCluster::kStart) {
    core_.ConnectAgent(AgentId(1), {}).IgnoreError();
    for (uint32_t job = 0; job < kNodes; ++job) Submit(User(1 + (job % kUsers)), "main", 64);
    for (uint32_t job = 0; job < kSideJobs; ++job) Submit(User(kSideUser), "side", 64);
    Settle();
    for (uint32_t job = 0; job < waiting; ++job)
      Submit(User(1 + (job % kUsers)), "main", 1 + (job / kUsers % kRequests));
    Settle();
  }

  Core& core() { return core_; }
  const Snapshot& snapshot() const { return snapshot_; }

  void Submit(const Caller& caller, const std::string& partition, uint32_t tasks) {
    const ResourceRequest request{
        .partitions = {partition}, .time_limit = std::chrono::hours(1), .tasks = tasks};
    core_.Submit(caller, {.spec = {.work_dir = "/"}, .request = request}, payload_).value();
  }

  // Runs the scheduler until it is idle, and takes a snapshot as the controller does.
  void Settle() {
    do {
      core_.Finish();
    } while (core_.NextWake() == kNoTime);
    snapshot_ = core_.TakeSnapshot();
  }

 private:
  MemoryStore store_;
  Core core_;
  Snapshot snapshot_;
  std::shared_ptr<const Payload> payload_ = std::make_shared<Payload>(Payload{"#!/bin/sh\n", {}});
};

// Prepares the edit of one round, as the controller's other threads would, and returns the part
// that runs on the core's thread. Odd rounds undo what even rounds did.
using CoreWork = std::function<absl::Status()>;
using Preparation = CoreWork (*)(Site& site, uint32_t round);

CoreWork ReservationRound(Site& site, uint32_t round) {
  const ReservationEdit create{
      EditKind::kCreate,
      "r",
      {{"StartTime", "now+2hours"}, {"Duration", "60"}, {"Nodes", "s1"}, {"Users", "root"}}};
  const ReservationEdit edit = round % 2 == 0 ? create : ReservationEdit{EditKind::kDelete, "r"};
  return [&site, edit] { return site.core().EditReservation(Admin(), edit).status(); };
}

CoreWork LeaseRound(Site& site, uint32_t round) {
  return [&site, round] {
    return site.core().EditLease(Admin(), {"s1", round % 2 == 0 ? "user1" : ""});
  };
}

CoreWork ChangeAccount(Site& site, EntityChange change) {
  return [&site, planned = PlanAccountChange(site.snapshot(), Admin(), {{std::move(change)}})] {
    return planned.ok() ? site.core().EditAccounts(*planned) : planned.status();
  };
}

CoreWork AccountRound(Site& site, uint32_t round) {
  return ChangeAccount(site,
                       {round % 2 == 0 ? ChangeKind::kAdd : ChangeKind::kRemove, {.name = "new"}});
}

CoreWork LimitRound(Site& site, uint32_t round) {
  const Attribute limit{"MaxJobs", round % 2 == 0 ? "50" : "-1"};
  return ChangeAccount(site, {ChangeKind::kModify, {.name = "side", .attributes = {limit}}});
}

CoreWork FirstJobRound(Site& site, uint32_t round) {
  return [&site, round] {
    site.Submit(User(kSideUser + 1 + round, {"guests"}), "side", 1);
    return absl::OkStatus();
  };
}

CoreWork PartitionRound(Site& site, uint32_t round) {
  const PartitionEdit edit{EditKind::kUpdate, "side", {{"MaxTime", round % 2 == 0 ? "90" : "99"}}};
  return [&site, edit] { return site.core().EditPartition(Admin(), edit); };
}

CoreWork SwitchTo(const Variant& variant, Site& site, uint32_t round) {
  return [&site, cluster = ClusterOf(round % 2 == 0 ? variant : Variant())]() mutable {
    return site.core().Reconfigure(Admin(), std::move(cluster));
  };
}

CoreWork SettingRound(Site& site, uint32_t round) {
  return SwitchTo({.settings = "KillWait=5"}, site, round);
}

CoreWork ChangedNodesRound(Site& site, uint32_t round) {
  return SwitchTo({.side_nodes = "Gres=gpu:4"}, site, round);
}

// For comparison: adding or removing a node classifies every job again.
CoreWork AddedNodeRound(Site& site, uint32_t round) {
  return SwitchTo({.more_nodes = "NodeName=extra"}, site, round);
}

// Times the edit and the scheduler's passes that follow it. The counter "edit_ms" is the edit
// alone, and "replaced" is the number of jobs whose entries one edit replaced.
void Edit(benchmark::State& state, Preparation prepare) {
  Site site(static_cast<uint32_t>(state.range(0)));
  double edit_millis = 0;
  double replaced = 0;
  for (uint32_t round = 0; state.KeepRunning(); ++round) {
    const CoreWork work = prepare(site, round);
    const Snapshot before = site.core().TakeSnapshot();
    absl::Status status;
    const double millis = Millis([&] { status = work(); });
    edit_millis += millis;
    state.SetIterationTime((millis + Millis([&site] { site.Settle(); })) / 1000);
    if (!status.ok()) state.SkipWithError(std::string(status.message()).c_str());
    before.jobs.ForEach([&](const JobEntry& entry) {
      replaced += site.snapshot().jobs.Find(entry.job.id.value()) != &entry ? 1 : 0;
    });
  }
  state.counters["edit_ms"] = {edit_millis, benchmark::Counter::kAvgIterations};
  state.counters["replaced"] = {replaced, benchmark::Counter::kAvgIterations};
}

void AtBothSizes(benchmark::internal::Benchmark* each) {
  each->ArgName("waiting")->Arg(10'000)->Arg(100'000);
  each->Iterations(20)->UseManualTime()->Unit(benchmark::kMillisecond);
}

// NOLINTBEGIN(bugprone-exception-escape)
BENCHMARK_CAPTURE(Edit, reservation, ReservationRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, node_lease, LeaseRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, account, AccountRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, limit, LimitRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, first_job, FirstJobRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, partition, PartitionRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, setting, SettingRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, changed_nodes, ChangedNodesRound)->Apply(AtBothSizes);
BENCHMARK_CAPTURE(Edit, added_node, AddedNodeRound)->Apply(AtBothSizes);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
// NOLINTEND(bugprone-exception-escape)
