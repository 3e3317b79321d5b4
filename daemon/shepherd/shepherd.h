// Watches over a batch script or the tasks of a step, and all that they start.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <vector>

#include "daemon/shepherd/enclosure.h"
#include "os/file.h"

namespace weft {

// What one turn of the loop waits for.
class Poller {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNoDeadline = Clock::time_point::max();

  // A negative descriptor is left out.
  void Watch(int fd, int events, std::function<void()> handler);
  void WakeAt(Clock::time_point time) { deadline_ = std::min(deadline_, time); }
  // Calls the handlers in the order in which they were given.
  void Wait();

 private:
  std::vector<pollfd> sources_;
  std::vector<std::function<void()>> handlers_;
  Clock::time_point deadline_ = kNoDeadline;
};

// The process becomes a subreaper, so every orphan of the job is its child, with or without a
// cgroup; and the work is over exactly when it has no children left.
class Shepherd {
 public:
  explicit Shepherd(v1::ShepherdSpec spec) : spec_(std::move(spec)), enclosure_(spec_) {}
  Shepherd(const Shepherd&) = delete;
  Shepherd& operator=(const Shepherd&) = delete;
  virtual ~Shepherd() = default;

  // Returns when no process is left.
  v1::RunResult Run();

 protected:
  using Clock = Poller::Clock;

  virtual absl::Status Start() = 0;
  // `ending` has the exit code or signal.
  virtual void OnExit(pid_t pid, const v1::RunResult& ending) = 0;
  virtual void OnSignalCommand(const v1::ShepherdCommand& command) = 0;
  virtual void OnAgentBack() {}
  virtual void AddSources(Poller& /*poller*/) {}
  // Once the processes are gone and measured.
  virtual void Conclude() = 0;
  // Tells the user.
  virtual void Note(Text message) = 0;

  const v1::ShepherdSpec& spec() const { return spec_; }
  v1::RunResult& result() { return result_; }
  Enclosure& enclosure() { return enclosure_; }
  bool ending() const { return kill_at_ != Poller::kNoDeadline; }
  bool told_to_stop() const { return told_to_stop_; }

  void AwaitEvent();
  void SignalAll(int signal) const;
  // Everything that is left is killed at once, unless it has been promised time to save its work.
  void KillLeftovers();
  void KillAll() { kill_at_ = Clock::now(); }
  void Stop(const v1::ShepherdCommand& command);
  // A helper outside the cgroups, which SignalAll leaves alone.
  void Spare(pid_t pid) { spared_ = pid; }

 private:
  absl::Status Prepare();
  // False once there are no children.
  bool Reap();
  void Obey(const v1::ShepherdCommand& command);
  void SetSuspended(bool suspended);
  void NoteOutOfMemory();

  v1::ShepherdSpec spec_;
  Enclosure enclosure_;
  Fd signals_;
  pid_t spared_ = 0;
  bool suspended_ = false;
  bool told_to_stop_ = false;
  Clock::time_point kill_at_ = Poller::kNoDeadline;
  v1::RunResult result_;
};

}  // namespace weft
