// A job, from submission to its end.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/index_set.h"
#include "base/strong.h"
#include "base/time.h"
#include "model/accounts.h"
#include "model/dependency.h"
#include "model/resources.h"

namespace weft {

// The values are stored, and are those of weft.v1.JobState.
enum class JobState : uint8_t {
  kPending,
  kRunning,
  kSuspended,
  kCompleting,  // Told to stop, and not yet known to be gone.
  kCompleted,
  kCancelled,
  kFailed,
  kTimeout,
  kNodeFail,
  kOutOfMemory,
  kDeadline,
  kRequeued,  // An earlier run of a job that went back to the queue.
  kPreempted,
};

constexpr bool HasEnded(JobState state) { return state >= JobState::kCompleted; }
constexpr bool HoldsNodes(JobState state) {
  return state != JobState::kPending && !HasEnded(state);
}

Text StateName(JobState state);
Text StateCode(JobState state);
// A comma-separated list of names or codes, in any letter case; "all" is every state. States that
// Slurm has and no job here reaches are accepted, and add nothing.
absl::StatusOr<std::vector<JobState>> ParseStates(Text text);

enum class Hold : uint8_t { kNone, kByUser, kByAdmin };

// Who a job runs as.
struct Owner {
  Uid uid;
  Gid gid;
  std::string user;
  std::string group;

  bool operator==(const Owner&) const = default;
};

// --signal: sent so long before the time limit.
struct WarningSignal {
  int32_t number = 0;
  Duration lead{};
  bool to_batch_shell = false;
  bool on_preemption = false;

  bool operator==(const WarningSignal&) const = default;
};

struct ArrayBounds {
  uint32_t count = 0;
  uint32_t min = 0;
  uint32_t max = 0;
  uint32_t step = 0;

  bool operator==(const ArrayBounds&) const = default;
};

// --retry-mem or --retry-time: how the request grows each time that the job runs out.
struct Retry {
  double factor = 0;  // Zero: the job just ends.
  int64_t most = 0;   // In MiB or seconds. Zero: as much as its limits allow.
  bool operator==(const Retry&) const = default;
};

// What a submitter says of a job besides its resources. The tasks of an array share one.
struct JobSpec {
  std::string name;
  std::string account;
  std::string qos;
  std::string wckey;
  std::string comment;
  std::string command;  // The script's path, if it came from a file.
  std::vector<std::string> arguments;
  std::string work_dir;
  std::string submit_dir;
  std::string submit_host;
  std::string input;
  std::string output;
  std::string error;
  std::string mail_user;
  std::string mail_type;
  WarningSignal warning_signal;
  Time deadline;
  // The configuration decides those that are not set.
  std::optional<bool> append_output;
  std::optional<bool> requeue;
  std::optional<bool> kill_on_invalid_dependency;
  std::vector<std::string> warnings;

  // From srun or salloc: an allocation for steps, which has no script.
  bool interactive = false;
  bool attended = false;  // Its client stays in touch, and it ends if that is lost.

  Retry retry_memory;
  Retry retry_time;
  // --gpu-bind and --mem-bind, which its steps inherit.
  std::string gpu_binding;
  std::string memory_binding;

  // Set by the controller, whatever the submitter sent.
  Owner owner;
  ArrayBounds array;
  uint32_t retries = 0;
  std::string notice;  // The first line of the log of its next run.

  bool operator==(const JobSpec&) const = default;
  Text Qos() const { return qos.empty() ? kNormalQos : Text(qos); }
};

// What the samples of one GPU came to.
struct GpuUse {
  std::string node;
  uint32_t number = 0;
  uint32_t samples = 0;  // Those in which the GPU said how busy it was.
  int64_t percent_sum = 0;
  int64_t peak_memory_bytes = 0;
  int64_t total_memory_bytes = 0;
  bool operator==(const GpuUse&) const = default;
};

// How a batch script or a step ended, as its node saw it.
struct StepResult {
  int32_t exit_code = 0;
  int32_t signal = 0;
  bool stopped = false;  // It was told to stop while it still ran.
  bool out_of_memory = false;
  bool timed_out = false;  // A step, at its own limit.
  bool lost = false;       // Its shepherd or its node died, so the truth is unknown.
  std::string launch_error;
  Time end_time;
  int64_t peak_memory_bytes = 0;
  int64_t user_cpu_micros = 0;
  int64_t system_cpu_micros = 0;
  std::string node;           // Of a hook, which says in launch_error how it failed; or of a fault.
  std::string fault;          // Why that node should take no more jobs.
  bool at_own_limit = false;  // It was the step's limit of memory that was reached, not the job's.
  int64_t job_peak_memory_bytes = 0;  // Of all the job's processes on a node.
  std::vector<GpuUse> gpus;

  bool operator==(const StepResult&) const = default;
};

// A step's part of one of its job's nodes.
struct StepNode {
  uint32_t position = 0;  // In the job's allocation.
  IndexSet ranks;
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;  // Zero: it shares the job's.
  bool done = false;
  uint32_t host = 0;                // Which of the step's agents has it, counted from 0.
  std::vector<ResourceCount> gres;  // The generic resources that it holds, other than GPUs.
};

inline constexpr Text kInteractiveStep = "interactive";

// A set of tasks that srun starts within a job.
struct Step {
  uint32_t id = 0;    // From 1, within one run of the job.
  std::string label;  // What follows the dot in "12.0".
  std::string name;
  std::string idempotency_key;
  std::vector<StepNode> nodes;
  uint32_t cpus_per_task = 1;
  uint32_t ids_per_task = 1;  // More than its CPUs if it leaves hyperthreads idle.
  uint32_t gpus_per_task = 0;
  bool overlap = false;
  bool holds_gpus = false;  // Otherwise it sees all the job's, and keeps none from other steps.
  Duration time_limit{};    // Zero: the job's.

  JobState state = JobState::kRunning;
  Time start_time;
  StepResult result;

  uint32_t Tasks() const;
};

// Takes the worse outcome, the greater peak and the sum of the CPU times.
void AddResult(StepResult& total, const StepResult& part);

// One attempt to run a job.
struct Attempt {
  std::shared_ptr<const Allocation> allocation;
  Time start_time;
  Time suspend_time;     // When it was last suspended or resumed.
  Duration suspended{};  // Before that.
  bool warned = false;   // Its warning signal has been sent.
  // While it is completing: what it becomes.
  JobState outcome = JobState::kPending;
  StepResult result;
  bool script_ended = false;    // The result is in, and only steps are left.
  bool abandoned = false;       // Its client was silent for InactiveLimit.
  uint32_t mailed_percent = 0;  // Of its time limit.

  std::vector<Step> steps;  // Those that are running.
  uint32_t last_step_id = 0;
  uint32_t numbered_steps = 0;
  StepResult steps_result;  // Of those that have ended.

  uint32_t priority = 0;  // When it started.
  Time exempt_until;      // From preemption.
  Time cutoff;            // When its grace or its reservation ends, if it has either.
  JobId preempted_by;
  Time preempt_time;
  bool requeue_on_preemption = false;

  // The positions of the nodes whose Prolog or Epilog has yet to end.
  IndexSet prologs;
  IndexSet epilogs;
  bool epilogs_begun = false;

  // The positions of the nodes whose keeper has yet to end; and of those whose GPUs have been idle
  // for long enough to warn, and to cancel.
  IndexSet keepers;
  bool keepers_stopped = false;
  IndexSet idle_nodes;
  IndexSet overdue_nodes;
  std::string cause;  // Of a cancellation that no person asked for.

  Duration lease{};  // Its processes end if they hear nothing from the controller for so long.
  bool from_backup = false;  // What its nodes no longer know of may have run already.
};

// A job, a task of an array, or the tasks of an array that have not started.
struct Job {
  JobId id;
  // An array's id never names one task: each task gets a new id as it leaves the first record.
  JobId array_id;
  IndexSet array_tasks;
  uint32_t array_throttle = 0;

  std::shared_ptr<const JobSpec> spec;
  std::shared_ptr<const ResourceRequest> request;
  Footprint requested;
  Duration time_limit{};

  JobState state = JobState::kPending;
  Hold hold = Hold::kNone;
  int32_t nice = 0;
  uint32_t fixed_priority = 0;  // Set by an administrator.
  Dependencies dependencies;

  Time submit_time;
  Time begin_time;
  Time accrue_time;  // From when it gains priority by age. kNoTime while it does not.
  Time end_time;
  uint32_t restarts = 0;  // Also the number of the attempt.
  uint32_t quick_restarts = 0;
  std::optional<Uid> cancelled_by;
  std::shared_ptr<const Attempt> attempt;  // Null until it starts.

  bool IsArray() const { return array_id != kNoJob; }
  // The id that its submitter was given.
  JobId SubmissionId() const { return IsArray() ? array_id : id; }
  // The id as users see it: "12", "12_3" or "12_[3-9%2]".
  std::string Label() const;
  // The partition that it ran in, or those that it may run in.
  std::string Partitions() const;
  // Time spent running, which stops during suspension.
  Duration Elapsed(Time now) const;
  // When a started job reaches its time limit if it runs on from `now`, or kNever.
  Time LimitTime(Time now) const;
  // The same, or its cutoff if that is sooner.
  Time DueTime(Time now) const;
};

// Changes a copy of the job's attempt, since snapshots may share the original.
template <typename Edit>
void EditAttempt(Job& job, Edit edit) {
  auto attempt = std::make_shared<Attempt>(*job.attempt);
  edit(*attempt);
  job.attempt = std::move(attempt);
}

// The part of a record that `ref` names: nothing, some tasks, or (as an empty set) all of it.
std::optional<IndexSet> PartNamed(const JobRef& ref, const Job& job);

// Whose file a pattern is filled in for.
struct TaskPlace {
  std::string step = "batch";
  uint32_t rank = 0;
  uint32_t node_id = 0;   // Within the step.
  uint32_t position = 0;  // Within the job.
};
std::string ExpandPatterns(const Job& job, const TaskPlace& place, Text pattern);

std::string StepHostList(const Job& job, const Step& step);

enum class Stream : uint8_t { kInput, kOutput, kError };
// The absolute path of one of a job's files, with %j and the other patterns filled in.
std::string StreamPath(const Job& job, Stream stream);

}  // namespace weft
