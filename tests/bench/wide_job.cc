// What one job costs the core from its Prolog to its Epilog, by the number of its nodes.
#include <benchmark/benchmark.h>

#include <deque>

#include "absl/strings/str_format.h"
#include "codec/stored.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

// Each node has an agent. Every report is a batch of its own, as the controller runs it: the event,
// the scheduler's pass, the encoding of what is to be stored, and a snapshot. Only the disk and the
// network are left out.
class WideJob {
 public:
  explicit WideJob(uint32_t nodes)
      : nodes_(nodes),
        core_(ClusterFrom(absl::StrFormat("Prolog=/p Epilog=/e\nNodeName=n[1-%d] CPUs=64\n"
                                          "PartitionName=p Nodes=ALL Default=YES\n",
                                          nodes)),
              {}, store_, TestCluster::kStart) {
    for (uint32_t node = 1; node <= nodes; ++node)
      core_.ConnectAgent(AgentId(node), {absl::StrCat("n", node), "boot"}).IgnoreError();
    FinishBatch();
  }

  // The job runs one step on all its nodes. It is cancelled meanwhile, so each node goes from its
  // tasks to its Epilog by itself. Returns whether the job has ended.
  bool Run() {
    const Submission submission{.spec = {.work_dir = "/"}, .request = {.min_nodes = nodes_}};
    const JobId id =
        core_.Submit(User(1000), submission, std::make_shared<Payload>(Payload{"#!/bin/sh\n"}))->id;
    FinishBatch();
    SendReports();
    if (!core_.CreateStep(Admin(), {.job = id}).ok()) return false;
    FinishBatch();
    core_.ControlJobs(Admin(), {JobAction::kCancel, {.jobs = {absl::StrCat(id.value())}}})
        .IgnoreError();
    FinishBatch();
    SendReports();
    return core_.live().FindJob(id) == nullptr;
  }

  int64_t reports() const { return reports_; }
  int64_t stored_bytes() const { return stored_bytes_; }

 private:
  void FinishBatch() {
    const BatchResult batch = core_.Finish();
    stored_bytes_ += std::ssize(Encode(batch.changes).SerializeAsString());
    snapshot_ = core_.TakeSnapshot();
    for (const auto& [agent, order] : batch.orders) {
      if (order.step_id.IsHook() ? order.kind == OrderKind::kLaunch
                                 : order.kind == OrderKind::kStop)
        due_.emplace_back(agent, order.step_id);
    }
  }

  void SendReports() {
    for (; !due_.empty(); due_.pop_front(), ++reports_) {
      const auto [agent, step_id] = due_.front();
      core_.AcceptReport(agent, {step_id, {.stopped = !step_id.IsHook()}});
      FinishBatch();
    }
  }

  uint32_t nodes_;
  MemoryStore store_;
  Core core_;
  Snapshot snapshot_;
  std::deque<std::pair<AgentId, StepId>> due_;
  int64_t reports_ = 0;
  int64_t stored_bytes_ = 0;
};

void PrologToEpilog(benchmark::State& state) {
  WideJob job(static_cast<uint32_t>(state.range(0)));
  while (state.KeepRunning()) {
    if (!job.Run()) state.SkipWithError("the job has not ended");
  }
  const auto for_each_job = [](int64_t total) {
    return benchmark::Counter(static_cast<double>(total), benchmark::Counter::kAvgIterations);
  };
  state.counters["reports"] = for_each_job(job.reports());
  state.counters["stored_bytes"] = for_each_job(job.stored_bytes());
}
BENCHMARK(PrologToEpilog)->Arg(1000)->Arg(10'000)->Unit(benchmark::kMillisecond)->MinTime(2);

}  // namespace
}  // namespace weft

BENCHMARK_MAIN();
