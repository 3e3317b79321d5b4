// A running step, as srun sees it: streams, signals, PMI and the ends of its tasks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "cli/slurm/srun/host_stream.h"
#include "cli/slurm/srun/step_status.h"
#include "cli/slurm/srun/task_output.h"
#include "node/stall_timer.h"
#include "pmi/pmi_server.h"
#include "pmi/rank_tracker.h"

namespace weft {

// One thread reads each host's stream, or the tree of a wide step, and one reads standard input,
// while the caller's thread handles signals. The reader of standard input may be blocked when the
// step ends, so a session is never destroyed.
class StepSession {
 public:
  struct End {
    int status = 0;           // For srun to exit with.
    bool is_by_user = false;  // srun has been sent a signal that asks it to end.
  };

  // CatchSignals must have been called. What concerns the whole step,
  // such as --label, comes from the options of the first component.
  static absl::StatusOr<End> Run(const std::vector<StepComponent>& components);

 private:
  using Clock = std::chrono::steady_clock;
  struct Host {
    std::unique_ptr<HostStream> stream;
    v1::StepStart start;
    std::string node;
    StepStatus* status = nullptr;  // Of its component.
    bool is_broken = false;        // Its connection has broken, and nothing has come since.
    bool is_done = false;
    bool wants_input = false;
    bool taking_input = false;
    std::string fence_pieces;  // Those that have come since its last FENCE.
    std::deque<std::string> fences;
    bool takes_fence_pieces = false;
    std::set<uint64_t> modex_requests;  // Those that it has yet to answer.
    std::optional<X11Display> display;  // Set if its tasks may connect to one.
    X11Connections x11;
  };

  StepSession(StepOptions options, const StepGrant& grant, TaskPlan plan);

  absl::Status Prepare(const std::vector<StepComponent>& components);
  // `het` is null unless the step has several components.
  absl::Status AddHosts(const StepComponent& component, uint32_t first_rank,
                        const v1::HetStep* het);
  absl::Status StartThreads();
  int AwaitEnd();
  // Starts the threads that follow these hosts.
  absl::Status StartFollowing(std::vector<Host*> hosts);
  absl::Status StartFollowingEach(const std::vector<Host*>& hosts);
  void FollowThroughTree(std::vector<Host*> hosts);
  void Follow(Host& host);
  void Handle(Host& host, const v1::StepFrame& frame);
  void PumpInput(int fd);
  // The functions below require the caller to hold mutex_.
  void OnTaskEnded(uint32_t rank, const v1::RunResult& result);
  void OnPmi(const v1::StepFrame& frame);
  void OnMpiProgress(uint32_t rank, bool initialized);
  void WatchForEarlyExit();
  void CheckDeadlines();
  void NoteDone(Host& host);
  // Stops waiting for the hosts that cannot be reached, once the controller knows their tasks to be
  // gone.
  void GiveUpOnFinishedHosts();
  void CheckForStall();
  void OnFence(Host& host, const v1::StepFrame& frame);
  void OnModexRequest(const Host& asker, const v1::StepFrame& frame);
  void AnswerModexRequest(uint64_t request, std::string data);
  void OnSignal(int signal);
  void OnInterrupt();
  void Abort(Text why);
  void EndAfterBadExit();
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
  size_t hosts_in_fence_ = 0;
  size_t tasks_left_ = 0;
  int status_ = 0;
  int last_reported_status_ = 0;     // That of the last task whose failure was reported.
  std::optional<int> fixed_status_;  // The exit status, if srun itself has ended the step.
  bool aborted_ = false;
  int interrupts_ = 0;
  Clock::time_point last_interrupt_;
  std::optional<Clock::time_point> abort_at_;      // For --wait.
  std::optional<Clock::time_point> mpi_abort_at_;  // Set once a rank has exited early.
  // When --kill-on-bad-exit sends SIGKILL. Set once it has sent SIGTERM.
  std::optional<Clock::time_point> kill_at_;
  std::deque<StepStatus> statuses_;  // One for each component.
  std::optional<Clock::time_point> ask_about_hosts_at_;
  std::optional<StallTimer> stall_timer_;
  std::optional<Clock::time_point> look_for_stall_at_;
  std::filesystem::file_time_type stall_file_time_;
  bool is_ended_by_user_ = false;
};

}  // namespace weft
