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
// The limit on a job's arguments together, and on each of its lists of nodes, indexes or
// dependencies.
inline constexpr size_t kMaxListBytes = size_t{256} << 10U;
// The limit on every other text of a job, such as its name or a path.
inline constexpr size_t kMaxTextBytes = 4096;

// Who made a request, according to the kernel.
struct Caller {
  Owner owner;
  std::vector<std::string> groups;
  bool is_admin = false;
  // The caller's host is not trusted to act for this user, so the caller may only read.
  bool read_only = false;

  // The next three fields come from the account tree.
  // The caller is an administrator only by AdminLevel, and so may not act as another user.
  bool appointed = false;
  bool is_operator = false;
  // The accounts that the caller coordinates, with all their descendants.
  std::vector<std::string> coordinates;

  // Set if the caller is root on a compute node. That caller sees the jobs on this node, and may
  // drain and resume it.
  std::string own_node;

  // Where the call came from, according to its connection. For a call on the controller's own
  // socket, the controller's name.
  std::string host;
  bool shows_token = false;  // The caller is known by a token from `scontrol token`.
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

// The bulky and private part of a submission. It is kept in the database, not in memory.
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
  // If the same user submits the same key again, the answer is the first job's id.
  std::string idempotency_key;
  // Only for a will-run test: what job_submit.lua is to see of the script and the environment.
  Payload payload;
  // The further components of a heterogeneous job, of which this is the first. Only the first one's
  // dependency and idempotency key are used.
  std::vector<std::shared_ptr<const Submission>> components;
};

struct Receipt {
  JobId id;
  std::string cluster;
  std::vector<std::string> warnings;
  std::vector<std::string> messages;  // What job_submit.lua says to the user.

  // The remaining fields are set only by a will-run test.
  Time expected_start;
  std::string partition;
  std::string nodes;
  uint32_t cpus = 0;
  double billing = 0;  // What each hour of the job would be charged.
  Duration time_limit{};
  std::string limit;  // A limit that would hold the job back at present, in words.
};

// A job matches if it matches some item of every list that is not empty.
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
  kComplete,  // Releases an interactive job's allocation.
  kAbandon,   // Like kComplete, for a job whose client has stopped its keepalive.
  kAmend,     // Like kUpdate, for only the comments and Extra, and also for a job that has ended.
  kNotify,    // Writes the value of the one setting to the job's output.
  kReportStall,  // From srun: the step has reached its --stall-timeout.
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
  std::vector<Setting> settings;   // Times are given as utsSECONDS.
  std::string step;                // Cancel or signal only the step with this label.
  int32_t exit_code = 0;           // With `signal`, how the command of srun or salloc ended.
  bool special_exit = false;       // With kRequeueHold: the job is shown as SPECIAL_EXIT.
  bool reaches_cron_jobs = false;  // scancel --cron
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
  std::string state;  // DRAIN, DOWN, RESUME, POWER_UP and so on, or empty to leave the state alone.
  std::string reason;
  std::optional<std::string> comment;
  std::optional<std::string> extra;
  std::optional<Duration> resume_after;  // A negative value cancels the return to service.
  std::optional<std::string> instance_id;
  std::optional<std::string> instance_type;

  // Whether it sets any of the texts that only describe a node.
  bool HasLabels() const { return comment || extra || instance_id || instance_type; }
};

struct RebootRequest {
  std::string nodes;
  bool cancel = false;
  bool asap = false;       // The nodes take no new jobs meanwhile.
  std::string next_state;  // RESUME, DOWN or empty.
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
  kRecent,   // As far as MinJobAge.
  kHistory,  // The query's window, or all of history if it has none.
};

struct JobQuery {
  JobFilter filter;
  Lookback lookback = Lookback::kRecent;
  // With a window, a state in the filter matches a job that was in that state at any time within
  // the window.
  Time since;
  Time until;
  bool earlier_runs = false;  // Also list the earlier attempts of requeued jobs.
  bool estimates = false;     // Forecast the start of waiting jobs that have no planned start.
  bool ended_steps = false;
  bool skip_hidden = false;  // Leave out other users' jobs in partitions hidden from the caller.
  bool priority_factors = false;
  bool skip_steps = false;  // Leave out the steps that are running.
};

}  // namespace weft
