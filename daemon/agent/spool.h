// The runs on this host: their folders, shepherds and cgroups.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/agent/bare_extern_steps.h"
#include "daemon/agent/shepherd_spec.h"
#include "daemon/agent/watchdog.h"
#include "exec/spawner.h"
#include "model/orders.h"

namespace weft {

// Not thread-safe, but for polling ended_fd.
class Spool {
 public:
  // Takes the directory's lock, and makes or finds its cgroups.
  static absl::StatusOr<std::unique_ptr<Spool>> Open(const std::string& directory, Host host);

  // The runs that an earlier agent started, each with its result if it has ended.
  std::map<StepId, std::optional<StepResult>> Recover();

  // Returns a report only if the shepherd could not be started.
  std::optional<Report> Launch(const Order& order);
  // A signal, stop, suspension or resumption.
  void Command(const Order& order);
  void Forget(StepId step_id);

  // Readable when TakeEnded has something.
  int ended_fd() const { return poller_.get(); }
  std::vector<Report> TakeEnded();
  // Deals with shepherds that are stopped or stuck, at most once a second. Returns the runs whose
  // shepherds will not even die.
  std::vector<Report> Patrol();

  // Stops every job, waits, and removes the cgroups. The results stay for the next agent to report.
  absl::Status ShutDown();

  // Later runs are held to it.
  Registration SetUp(NodeSetup setup, const absl::StatusOr<std::vector<DetectedGpu>>& gpus);
  // Checks the machine against the last setup again. `machine` is given if it was detected anew.
  Registration CheckHardwareAgain(std::optional<Machine> machine,
                                  const absl::StatusOr<std::vector<DetectedGpu>>& gpus);
  const Host& host() const { return host_; }
  // The keepers that live, of jobs with GPUs.
  std::vector<StepId> GpuExternSteps() const;

  // The controller has answered what was sent at this time since boot.
  void RenewLease(std::chrono::milliseconds asked_at) const;
  uint64_t ReadEpoch() const;
  void SaveEpoch(uint64_t epoch) const;

  // These two are safe from any thread.
  StepFolder FolderOf(StepId step_id) const { return weft::FolderOf(host_, step_id); }
  const spool::CgroupRoots& cgroups() const { return host_.cgroups; }

 private:
  Spool(Host host, Fd lock);

  absl::Status Prepare();
  absl::Status PrepareBareSteps();
  // Writes the run's folder, and returns the shepherd's end of its pipe.
  absl::StatusOr<Fd> CreateFolder(const Order& order, const spool::ShepherdSpec& spec) const;
  absl::Status Watch(StepId step_id);
  absl::Status StartShepherd(StepId step_id, const Fd& control, bool listens);
  // Starts a second shepherd for the run, but never a third. Says whether it did.
  bool ReplaceShepherd(StepId step_id, bool listens);
  // Nothing if another shepherd has been started in its place.
  std::optional<StepResult> ResultOf(StepId step_id);
  // Stops watching the run's shepherd, and adds the run to `reports` unless it has another one.
  void Conclude(StepId step_id, std::vector<Report>& reports);
  void RemoveStrayCgroups() const;

  Host host_;
  Fd lock_;
  Fd poller_;
  Spawner spawner_;
  std::unique_ptr<BareExternSteps> bare_steps_;  // Never null once Open has returned.
  std::map<StepId, Fd> controls_;                // Of the shepherds that live.
  std::map<int, StepId> steps_by_fd_;
  std::map<StepId, Watchdog> watchdogs_;  // Until the run is forgotten.
  std::set<StepId> replaced_;
  std::chrono::steady_clock::time_point patrolled_at_;
  NodeSetup setup_;  // As the controller sent it.
};

}  // namespace weft
