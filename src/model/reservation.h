// Nodes, cores, generic resources or licences that are set aside, either for a time or, as a node
// lease, until they are handed back.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/time.h"
#include "model/requests.h"

namespace weft {

enum class Recurrence : uint8_t { kOnce, kHourly, kDaily, kWeekdays, kWeekends, kWeekly };

struct ReservedNode {
  std::string name;
  std::vector<uint32_t> socket_cpus;  // Empty: all of the node's cores.
  // A device's number stands for any device of the same type on the same socket.
  std::vector<GresAllocation> gres;
  bool operator==(const ReservedNode&) const = default;
};

struct Window {
  Time start;
  Time end;
  bool Overlaps(const Window& other) const { return start < other.end && other.start < end; }
};

// Whether a job that makes way within `vacate_time` may be a guest of a reservation.
inline bool IsWithinStartDelay(std::optional<Duration> vacate_time, Duration max_start_delay) {
  return vacate_time && max_start_delay > Duration() && *vacate_time <= max_start_delay;
}

struct Reservation {
  std::string name;
  Time start;  // The start of the current or next occurrence.
  Time end;
  Recurrence recurrence = Recurrence::kOnce;
  std::vector<ReservedNode> nodes;
  std::string partition;
  std::string features;
  // In these three lists, a name that begins with '-' is excluded.
  std::vector<std::string> users;
  std::vector<std::string> groups;
  std::vector<std::string> accounts;
  bool maintenance = false;
  bool overlaps = false;
  bool ignores_jobs = false;
  bool named_nodes = false;
  // A node lease has one user and no end, and that user's jobs use it without naming it.
  bool is_lease = false;
  std::string comment;
  std::vector<ResourceCount> licenses;
  bool magnetic = false;   // Jobs that do not name it may run in it too.
  bool flex = false;       // Its jobs may also run outside its resources and its time.
  bool any_nodes = false;  // Its jobs may run on any nodes.
  bool replaces_down = false;
  bool static_nodes = false;     // STATIC_ALLOC, which only rules out replacing nodes.
  bool partition_nodes = false;  // It was made with PART_NODES.
  Duration purge_after{};        // It ends once no job has named it for so long. Zero: never.
  // NO_HOLD_JOBS_AFTER: once it is gone, the jobs that wait for it run outside it.
  bool frees_jobs = false;
  bool users_may_delete = false;  // USER_DELETE
  // TIME_FLOAT: its start is kept this far ahead, so it never begins. Zero for any other.
  Duration float_lead{};
  bool end_floats = false;     // It was given a duration, so its end moves with its start.
  bool replaces_busy = false;  // REPLACE: as `replaces_down`, and also the nodes that have jobs.

  // MaxStartDelay. A job that names no reservation, and can make way within this time, may run on
  // these nodes as a guest until a job of the reservation needs them. Zero: it takes no guests.
  Duration max_start_delay{};
  // If it is magnetic: the users whom `groups` admitted when they last submitted a job, ascending.
  // A user's groups are known only then.
  std::vector<std::string> group_members;
  bool operator==(const Reservation&) const = default;

  bool ReplacesNodes() const { return replaces_down || replaces_busy; }
  bool Attracts(const std::string& user) const {
    return magnetic && (groups.empty() || std::ranges::binary_search(group_members, user));
  }
  bool IsFloating() const { return float_lead > Duration(); }
  bool ConfinesToNodes() const { return !flex && !any_nodes; }
  // Summed over the nodes, by name and type.
  std::vector<ResourceCount> GresCounts() const;
  bool IsActive(Time now) const { return start <= now && now < end; }
  std::string HostList() const;
  // The occurrence after `window`, at the same local time of day. The reservation must recur.
  Window After(Window window, absl::TimeZone zone) const;
  // The next few dozen occurrences. For a recurring reservation the last window never ends, so that
  // no job is planned into the later occurrences that are not listed. Nor does the window of one
  // whose end floats.
  std::vector<Window> Windows(absl::TimeZone zone) const;
};

using Reservations = std::vector<Reservation>;

// Null if there is no reservation of that name. Node leases are not searched.
const Reservation* FindReservation(const Reservations& reservations, Text name);

struct ReservationEdit {
  EditKind kind = EditKind::kUpdate;
  std::string name;               // If empty on creation, the controller chooses one.
  std::vector<Setting> settings;  // Times are given as utsSECONDS.
};

struct LeaseEdit {
  std::string nodes;
  std::string user;  // Empty to hand the nodes back.
  std::string comment;
};

}  // namespace weft
