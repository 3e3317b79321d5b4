// The runs on this host: their folders, shepherds and cgroups.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/agent/shepherd_spec.h"
#include "exec/spawner.h"
#include "model/orders.h"

namespace weft {

// Not thread-safe, but for polling ended_fd.
class Spool {
 public:
  // Takes the directory's lock, and makes or finds its cgroups.
  static absl::StatusOr<std::unique_ptr<Spool>> Open(const std::string& directory, Host host);

  // The runs that an earlier agent started, each with its result if it has ended.
  std::map<RunId, std::optional<RunResult>> Recover();

  // Returns a result only if the shepherd could not be started.
  std::optional<RunResult> Launch(const Order& order);
  // A signal, stop, suspension or resumption.
  void Command(const Order& order);
  void Forget(RunId run);

  // Readable when TakeEnded has something.
  int ended_fd() const { return poller_.get(); }
  std::vector<Report> TakeEnded();

  // Stops every job, waits, and removes the cgroups. The results stay for the next agent to report.
  absl::Status ShutDown();

  // Later runs are held to it.
  Survey SetUp(NodeSetup setup, const absl::StatusOr<std::vector<DetectedGpu>>& gpus);
  const Host& host() const { return host_; }
  // The keepers that live, of jobs with GPUs.
  std::vector<RunId> GpuKeepers() const;

  // The controller has answered what was sent at this time since boot.
  void RenewLease(std::chrono::milliseconds asked_at) const;
  uint64_t ReadEpoch() const;
  void SaveEpoch(uint64_t epoch) const;

  // These two are safe from any thread.
  RunFolder FolderOf(RunId run) const { return weft::FolderOf(host_, run); }
  const v1::CgroupRoots& cgroups() const { return host_.cgroups; }

 private:
  Spool(Host host, Fd lock);

  absl::Status Prepare();
  absl::Status Spawn(const Order& order);
  absl::Status Watch(RunId run);
  absl::Status StartShepherd(RunId run, const Fd& control, bool listens);
  // Nothing if another shepherd has been started to clear up.
  std::optional<RunResult> ResultOf(RunId run);
  void RemoveStrayCgroups() const;

  Host host_;
  Fd lock_;
  Fd poller_;
  Spawner spawner_;
  std::map<RunId, Fd> controls_;  // Of the shepherds that live.
  std::map<int, RunId> runs_by_fd_;
  std::set<RunId> swept_;
};

}  // namespace weft
