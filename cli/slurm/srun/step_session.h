// A running step, as srun sees it: streams, signals, PMI and the ends of its tasks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cli/slurm/srun/host_stream.h"
#include "cli/slurm/srun/task_output.h"
#include "pmi/pmi_server.h"
#include "pmi/rank_tracker.h"

namespace weft {

// One thread reads each host's stream and one reads standard input, while the caller's thread
// handles signals. The reader of standard input may be blocked when the step ends, so a session is
// never destroyed.
class StepSession {
 public:
  // The options have their defaults filled in, and CatchSignals has been called. Returns srun's
  // exit status.
  static absl::StatusOr<int> Run(const StepOptions& options, const StepGrant& grant, TaskPlan plan);

 private:
  using Clock = std::chrono::steady_clock;
  struct Host {
    std::unique_ptr<HostStream> stream;
    v1::StepStart start;
    bool wants_input = false;
    bool taking_input = false;
    std::deque<std::string> fences;
  };

  StepSession(StepOptions options, const StepGrant& grant, TaskPlan plan);

  absl::Status Prepare(const StepGrant& grant);
  absl::Status StartThreads();
  int AwaitEnd();
  void Follow(Host& host);
  void Handle(Host& host, const v1::StepFrame& frame);
  void PumpInput(int fd);
  // The functions below require the caller to hold mutex_.
  void OnTaskEnded(uint32_t rank, const v1::RunResult& result);
  void OnPmi(const v1::StepFrame& frame);
  void OnMpiProgress(uint32_t rank, bool initialized);
  void WatchForEarlyExit();
  void CheckDeadlines();
  void OnFence(Host& host, const std::string& part);
  void OnSignal(int signal);
  void OnInterrupt();
  void Abort(Text why);
  void Broadcast(const v1::StepFrame& frame);
  void Tell(Text line) const;

  StepOptions options_;
  TaskPlan plan_;
  std::string name_;  // "12.0"
  TaskOutput output_;
  std::vector<Host> hosts_;
  std::vector<size_t> host_of_node_;
  Fd input_file_;

  std::mutex mutex_;
  std::condition_variable changed_;
  PmiServer pmi_;
  RankTracker mpi_ranks_;
  size_t hosts_left_ = 0;
  size_t tasks_left_ = 0;
  int status_ = 0;
  std::optional<int> fixed_status_;  // The exit status, if srun itself has ended the step.
  bool aborted_ = false;
  int interrupts_ = 0;
  Clock::time_point last_interrupt_;
  std::optional<Clock::time_point> abort_at_;      // For --wait.
  std::optional<Clock::time_point> mpi_abort_at_;  // Set once a rank has exited early.
};

}  // namespace weft
