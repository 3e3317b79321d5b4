// What clients ask of the controller.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/cluster.h"
#include "model/job.h"

namespace weft {

inline constexpr size_t kMaxScriptBytes = size_t{4} << 20U;
inline constexpr size_t kMaxEnvironmentBytes = size_t{2} << 20U;
// For a job's arguments together, and for each of its lists of nodes, indexes or dependencies.
inline constexpr size_t kMaxListBytes = size_t{256} << 10U;
// For every other text of a job, such as its name or a path.
inline constexpr size_t kMaxTextBytes = 4096;

// The source of a request, as the kernel vouched for it.
struct Caller {
  Owner owner;
  std::vector<std::string> groups;
  bool is_admin = false;
  bool only_asks = false;  // Its host does not speak for this user, so it may change nothing.

  // From the account tree.
  bool appointed = false;  // An administrator there only, who may not act as another user.
  bool is_operator = false;
  std::vector<std::string> coordinates;  // These accounts, with those below them listed too.

  // Set for root on a node, who sees the jobs on that node and may drain and resume it.
  std::string own_node;
};

inline constexpr auto kLimitNames = std::to_array<Text>(
    {"AS", "CORE", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "RSS", "STACK"});
// A comma-separated list of kLimitNames, ALL or NONE, in upper case.
absl::StatusOr<std::vector<std::string>> ParseLimitNames(Text text);

struct ResourceLimit {
  std::string name;   // As in "NOFILE".
  uint64_t soft = 0;  // All bits set means unlimited.
};

// What a job inherits from the process that submitted it. Private to the owner.
struct Environment {
  std::vector<std::string> variables;
  bool from_login = false;  // The owner's login files run first.
  uint32_t umask = 0;
  std::vector<ResourceLimit> limits;
  // --propagate, which overrides the configuration's choice among the limits.
  std::vector<std::string> propagated_limits;
};

// The bulky and private part of a submission, which only the store keeps.
struct Payload {
  std::string script;
  Environment environment;
};

struct Submission {
  JobSpec spec;
  ResourceRequest request;
  std::string array;
  std::string dependency;
  Time begin_time;
  bool hold = false;
  int32_t nice = 0;
  uint32_t priority = 0;
  // A repeat with the same key, from the same user, is answered with the first job's id.
  std::string idempotency_key;
};

struct Receipt {
  JobId id;
  std::string cluster;
  std::vector<std::string> warnings;
  // Only for a submission that is tested rather than queued.
  Time expected_start;
  std::string partition;
  std::string nodes;
  uint32_t cpus = 0;
};

// Every list that is not empty must have a match.
struct JobFilter {
  std::vector<std::string> jobs;  // As ParseJobRef reads them.
  std::vector<Uid> users;
  std::vector<Gid> groups;
  std::vector<JobState> states;
  std::vector<std::string> names;
  std::vector<std::string> partitions;
  std::vector<std::string> accounts;
  std::vector<std::string> qos;
  std::vector<std::string> wckeys;
  std::vector<std::string> licenses;
  std::string nodes;
  std::vector<std::string> reservations;

  bool operator==(const JobFilter&) const = default;
};

enum class JobAction : uint8_t {
  kCancel,
  kSignal,
  kHold,
  kUserHold,
  kRelease,
  kRequeue,
  kRequeueHold,
  kSuspend,
  kResume,
  kUpdate,
  kComplete,  // Gives an interactive job's allocation back.
  kAbandon,   // The same, for a client that has fallen silent.
};

// Which of a job's processes a signal is for.
enum class SignalScope : uint8_t { kSteps, kBatchShell, kEverything };

// A KEY=VALUE word of `scontrol update`.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

struct JobControl {
  JobAction action = JobAction::kCancel;
  JobFilter filter;
  int32_t signal = 0;
  SignalScope scope = SignalScope::kSteps;
  std::vector<Setting> settings;  // Times are given as utsSECONDS.
  std::string step;               // Cancel or signal only the step with this label.
  int32_t exit_code = 0;          // With `signal`, how the client's command ended.
};

enum class FaultKind : uint8_t { kRefused, kWrongState, kUnknownJob, kAlreadyEnded };

// Why an action was not carried out on one job.
struct JobFault {
  std::string job;
  FaultKind kind = FaultKind::kRefused;
  std::string message;
};

struct NodeUpdate {
  std::string nodes;
  std::string state;  // DRAIN, DOWN, RESUME and so on, or empty to change only the reason.
  std::string reason;
};

enum class EditKind : uint8_t { kUpdate, kCreate, kDelete };

// A change to a partition that lasts until the configuration is next read.
struct PartitionEdit {
  EditKind kind = EditKind::kUpdate;
  std::string name;
  std::vector<Setting> settings;

  bool operator==(const PartitionEdit&) const = default;
};

// How far back a query looks for jobs that have ended.
enum class Lookback : uint8_t {
  kRecent,   // MinJobAge.
  kHistory,  // The query's window, or all of history if it has none.
};

struct JobQuery {
  JobFilter filter;
  Lookback lookback = Lookback::kRecent;
  // With a window, a state in the filter matches a job that was in it at some time within.
  Time since;
  Time until;
  bool earlier_runs = false;
  bool estimates = false;  // Forecast the start of waiting jobs that hold no reservation.
  bool ended_steps = false;
  bool skip_hidden = false;  // Leave out other users' jobs in partitions hidden from the caller.
  bool priority_factors = false;
};

}  // namespace weft
