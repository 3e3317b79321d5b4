// Ends an interactive job whose srun or salloc has died, is cut off, or has stopped reporting.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "state/state.h"

namespace weft {

// Evidence that a job's client was alive a short while ago. It gives an age instead of a time, so
// that a clock step cannot distort it.
struct ClientSign {
  enum class Kind : uint8_t {
    kConnected,  // The client's process exists, though it may be stopped, as by Ctrl-Z.
    kActive,     // The client's process exists and is running.
  };

  JobId job;
  Kind kind = Kind::kActive;
  Duration age{};
};

// Whether the job ends if its client is lost.
bool NeedsClient(const Job& job);

// Cancels the job at once, if it needs its client.
void AcceptHangUp(State& state, JobId id);

// Keeps one timer for each job that needs its client. A job is cancelled when its client has not
// been connected for a minute (ten minutes if other hosts have joined the cluster). A running job
// times out when its client has not been active for InactiveLimit.
//
// Both periods start again when the job's last step ends, since a job with a step is in use. They
// also start again when the agent of the job's first node reconnects, since the controller itself
// may have been cut off. Nothing here is stored, so they start again with each controller too.
class ClientKeepalive {
 public:
  explicit ClientKeepalive(const State& state);

  // These change nothing in `state`.
  void AcceptSign(const State& state, const ClientSign& sign);
  void NoteAgentConnected(const State& state, AgentId agent) { connected_at_[agent] = Now(state); }
  void NoteAgentDisconnected(AgentId agent) { connected_at_.erase(agent); }
  void ShiftClock(Duration jump) { clock_steps_ += jump; }
  // Call this after each batch with the jobs that the batch changed.
  void NoteChanges(const State& state, const std::vector<Job>& changed);

  // Ends the jobs whose time is up.
  void RunTimers(State& state);
  Time NextWake() const;

 private:
  struct Limits {
    Duration disconnected{};
    Duration inactive{};  // Zero: no limit.
    bool operator==(const Limits&) const = default;
  };
  struct Client {
    Time last_connected;
    Time last_active;
    Time timer;  // Signs do not move it, so it may fire before the job's time is up.
    bool job_has_step = false;
  };

  static Limits LimitsOf(const State& state);
  // Every time in this class is on this clock, which leaves out clock steps.
  Time Now(const State& state) const { return state.now() - clock_steps_; }
  // Brings the job's record and timer up to date. Returns null if the job does not need a client.
  Client* Refresh(const State& state, JobId id);
  Time CancelTime(const Client& client) const;
  Time AbandonTime(const Client& client, const Job& job) const;

  Limits limits_;
  Duration clock_steps_{};  // Their sum.
  std::map<JobId, Client> clients_;
  absl::btree_set<std::pair<Time, JobId>> timers_;
  std::map<AgentId, Time> connected_at_;
};

}  // namespace weft
