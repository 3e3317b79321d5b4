// The srun and salloc processes of interactive jobs, which come, go, stop and get cut off.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "core/core.h"
#include "tests/sim/dice.h"

namespace weft {

// It also checks the core's client keepalive from both sides: no job is ended while its client is
// within the limits, and no job outlives them. The jobs have no time limit.
class SimulatedClients {
 public:
  using Event = std::function<void(Core&)>;

  // Only half of the seeds have clients.
  explicit SimulatedClients(uint64_t seed)
      : dice_(~seed), jobs_to_submit_(dice_.OneIn(2) ? 4 : 0) {}

  // Lets one second pass, and returns the clients' requests. `core` is null while the controller is
  // down. Without `faulty`, no new client comes and none is lost.
  std::vector<Event> Tick(Time now, const Core* core, bool faulty);
  // Call this at the start of each batch, as the engine does.
  void PassSigns(Core& core, Time now) const;
  // Call this after each commit.
  void CheckBatch(const Snapshot& live, const ChangeSet& changes, Time now);
  void NoteControllerStart(const Snapshot& live, Time now);
  // The job may be cancelled whatever its client does.
  void NoteAdminCancel(JobId id) { cancelled_by_admin_.insert(id); }

  // How many jobs were ended because their client was lost.
  int64_t lost() const { return lost_; }

 private:
  enum class Condition : uint8_t { kRunning, kStopped, kCutOff, kDead };

  struct Client {
    Time connected;  // When it last gave each kind of sign.
    Time active;
    Time exempt;     // The last time that did not count towards the limits.
    Time new_agent;  // When the job was last seen to get an agent. The limits may count from then.
    Time finishes_at;  // From then on, a running client gives its job back.
    Condition condition = Condition::kRunning;
    bool hung_up = false;  // The controller was sent word of its death.
    bool was_exempt = false;
    AgentId agent;
    bool job_stopped = false;
    bool may_time_out = false;  // InactiveLimit had passed when the job was stopped.
  };

  Event DrawSubmit();
  void Act(JobId id, Client& client, Time now, bool faulty, std::vector<Event>& events);
  // Adds the clients of new jobs, and notes which jobs are exempt from the limits.
  void Observe(const Snapshot& live, Time now);
  void CheckEnding(const Job& job, Client& client, Duration inactive_limit, Time now);
  static void CheckNotOverdue(const Job& job, const Client& client, Duration inactive_limit,
                              Time now);

  Dice dice_;
  int jobs_to_submit_;
  std::map<JobId, Client> clients_;
  std::set<JobId> cancelled_by_admin_;
  int64_t lost_ = 0;
};

}  // namespace weft
