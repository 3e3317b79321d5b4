// Programs that the controller runs when something happens, as strigger sets them.
#pragma once

#include <array>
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
  // The primary is the first SlurmctldHost, and every other one is a backup.
  kPrimaryFailed,
  kPrimaryResumed,
  kPrimaryLeads,
  kBackupFailed,
  kBackupResumed,
  kBackupLeads,
  // The rest concern parts that only Slurm has, and never happen.
  kAccountingBufferFull,
  kSlurmdbdFailed,
  kSlurmdbdResumed,
  kDatabaseFailed,
  kDatabaseResumed,
};

// strigger's option for each event.
inline constexpr auto kTriggerEventNames =
    std::to_array<Text>({"down",
                         "drained",
                         "draining",
                         "idle",
                         "up",
                         "resume",
                         "fini",
                         "time",
                         "reconfig",
                         "fail",
                         "primary_slurmctld_failure",
                         "primary_slurmctld_resumed_operation",
                         "primary_slurmctld_resumed_control",
                         "backup_slurmctld_failure",
                         "backup_slurmctld_resumed_operation",
                         "backup_slurmctld_assumed_control",
                         "primary_slurmctld_acct_buffer_full",
                         "primary_slurmdbd_failure",
                         "primary_slurmdbd_resumed_operation",
                         "primary_database_failure",
                         "primary_database_resumed_operation"});

constexpr bool IsOfControllers(TriggerEvent event) {
  return event >= TriggerEvent::kPrimaryFailed && event <= TriggerEvent::kBackupLeads;
}

// A controller as the leader sees it. In a list of these, the primary comes first.
struct ControllerSighting {
  std::string name;
  bool is_up = false;
  uint64_t epoch = 0;  // Zero unless it leads.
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
  std::string matched;  // The nodes or controllers that were in the event's state when they were
                        // last looked at.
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
