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
#include "model/attempt.h"
#include "model/dependency.h"
#include "model/job_state.h"
#include "model/resources.h"

namespace weft {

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
  // Where one of these is not set, the configuration decides.
  std::optional<bool> append_output;
  std::optional<bool> requeue;
  std::optional<bool> kill_on_invalid_dependency;
  std::vector<std::string> warnings;

  // From srun or salloc: an allocation for steps, which has no script.
  bool interactive = false;
  bool attended = false;  // The job ends if its client stops sending keepalives.

  Retry retry_memory;
  Retry retry_time;
  // --gpu-bind and --mem-bind, which its steps inherit.
  std::string gpu_binding;
  std::string memory_binding;

  // Set by the controller, whatever the submitter sent.
  Owner owner;
  ArrayBounds array;
  uint32_t retries = 0;
  // What job_submit.lua has changed, as in "changed partition from main to gpu".
  std::vector<std::string> script_changes;
  std::string notice;         // The first line in the log of the job's next attempt.
  std::string admin_comment;  // The owner may read it, and only administrators may write it.
  bool imported = false;      // The job ran under Slurm, and `weft import` has added its record.

  bool operator==(const JobSpec&) const = default;
  Text Qos() const { return qos.empty() ? kNormalQos : Text(qos); }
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
  Time accrue_time;  // Since when the job gains priority by age, or kNoTime.
  Time end_time;
  uint32_t restarts = 0;  // Also the number of the attempt.
  uint32_t quick_restarts = 0;
  std::optional<Uid> cancelled_by;
  std::optional<int32_t> special_exit;     // The exit code for which RequeueExitHold holds it.
  std::shared_ptr<const Attempt> attempt;  // Null until it starts.

  bool operator==(const Job&) const = default;

  bool IsArray() const { return array_id != kNoJob; }
  // The id that the job's submitter was given: the array's, for a task of an array.
  JobId SubmissionId() const { return IsArray() ? array_id : id; }
  // The id as users see it: "12", "12_3" or "12_[3-9%2]".
  std::string Label() const;
  // The partition that it ran in, or those that it may run in.
  std::string Partitions() const;
  // Time spent running, which stops during suspension.
  Duration Elapsed(Time now) const;
  // Once its script has ended: when the script or the last of its ended steps did.
  Time WorkEndTime(Time now) const;
  // When a started job reaches its time limit if it runs on from `now`, or kNever.
  Time LimitTime(Time now) const;
  // LimitTime, or the attempt's cutoff if that is sooner.
  Time DueTime(Time now) const;
};

// Changes a copy of the job's attempt, since snapshots may share the original.
template <typename Edit>
void EditAttempt(Job& job, Edit edit) {
  auto attempt = std::make_shared<Attempt>(*job.attempt);
  edit(*attempt);
  job.attempt = std::move(attempt);
}

// The state that squeue shows: the job's own, or else kConfiguring or kSpecialExit.
JobState DisplayState(const Job& job);

// Adds a warning for scontrol to show. It replaces any warning that has the same start.
void ReplaceWarning(Job& job, Text start, Text rest);
// Whether the job has a batch script that has been launched and has not ended.
bool ScriptRuns(const Job& job);

// The tasks of the record that `ref` names. An empty set is the whole record, and no value means
// that `ref` names none of it.
std::optional<IndexSet> PartNamed(const JobRef& ref, const Job& job);

// The task for which a file name pattern, such as "%j.%t.out", is filled in.
struct TaskPlace {
  std::string step = "batch";
  uint32_t rank = 0;
  uint32_t node_id = 0;  // Within the step.
  Slot slot = 0;         // Within the job.
};
std::string ExpandPatterns(const Job& job, const TaskPlace& place, Text pattern);

std::string StepHostList(const Job& job, const Step& step);

enum class Stream : uint8_t { kInput, kOutput, kError };
// The absolute path of one of a job's files, with %j and the other patterns filled in.
std::string StreamPath(const Job& job, Stream stream);

}  // namespace weft
