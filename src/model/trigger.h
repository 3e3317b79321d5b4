// Programs that the controller runs when something happens, as strigger sets them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/job.h"

namespace weft {

// The values are stored, and are those of weft.v1.TriggerEvent.
enum class TriggerEvent : uint8_t {
  kNodeDown,
  kNodeDrained,
  kNodeDraining,
  kNodeIdle,
  kNodeUp,
  kNodeResumed,
  kJobEnd,
  kJobTime,
  kReconfiguration,
  kNodeFailed,
};

struct Trigger {
  uint32_t id = 0;
  TriggerEvent event = TriggerEvent::kNodeDown;
  std::string nodes;  // For an event of nodes. Empty: those of `job`, or else all.
  JobId job;
  // The delay after the event. For kJobTime it may be negative, and for kNodeIdle it is how long a
  // node must have been idle.
  Duration offset{};
  std::string program;  // An absolute path, and any arguments.
  bool permanent = false;

  // Set by the controller.
  Uid uid;
  std::string user;
  std::string matched;  // The nodes that were in the event's state when they were last looked at.
  Time due;             // Set from the event until the program is run.
  std::string argument;

  bool operator==(const Trigger&) const = default;
};

struct Triggers {
  uint32_t last_id = 0;
  std::vector<Trigger> all;
};

// A trigger matches if it matches each member that is set.
struct TriggerFilter {
  uint32_t id = 0;
  JobId job;
  std::string user;

  bool Matches(const Trigger& trigger) const {
    return (id == 0 || id == trigger.id) && (job == kNoJob || job == trigger.job) &&
           (user.empty() || user == trigger.user);
  }
};

}  // namespace weft
