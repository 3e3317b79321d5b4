// A job, from submission to its end.
#pragma once

#include <algorithm>
#include <array>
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
#include "model/container.h"
#include "model/dependency.h"
#include "model/job_state.h"
#include "model/recovery.h"
#include "model/resources.h"

namespace weft {

enum class Hold : uint8_t { kNone, kByUser, kByAdmin };

inline constexpr auto kMailTypes = std::to_array<Text>(
    {"NONE", "BEGIN", "END", "FAIL", "REQUEUE", "ALL", "INVALID_DEPEND", "STAGE_OUT", "TIME_LIMIT",
     "TIME_LIMIT_90", "TIME_LIMIT_80", "TIME_LIMIT_50", "ARRAY_TASKS"});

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

// A job's place in a heterogeneous job. The components have consecutive ids, and the first, the
// leader, runs the script.
struct HetPlace {
  JobId leader;
  uint32_t offset = 0;
  uint32_t size = 0;  // Zero if the job is not heterogeneous.

  bool operator==(const HetPlace&) const = default;
  JobId IdOf(uint32_t component) const { return JobId(leader.value() + component); }
};

inline constexpr uint32_t kMostComponents = 128;
// A count of ports that stands for one more than the most tasks that the step has on a node.
inline constexpr uint32_t kPortsByTasks = UINT32_MAX;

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
  // The several QOS that a started job named, among which `qos` was chosen. While the job waits,
  // `qos` itself is that list.
  std::string requested_qos;
  std::string extra;                   // --extra, which only the site's own tools read.
  bool survives_node_failure = false;  // --no-kill
  HetPlace het;
  // --oom-kill-step: a step ends as soon as the kernel kills one of its tasks for lack of memory.
  std::optional<bool> ends_step_on_oom;
  std::string submit_line;  // Only the owner and administrators are shown it.
  // The schedule of a job from scrontab, which returns to the queue after each run.
  std::string cron;
  std::shared_ptr<const Container> container;  // Null if it runs on the host itself.
  Duration stall_timeout{};                    // Zero: the job may be silent for any time.
  std::string stall_file;                      // A change to this file counts as output.
  int32_t site_factor = 0;                     // An operator has added this to the job's priority.
  // The several reservations that a started job named. While the job waits, its request has them.
  std::string requested_reservations;
  bool reboots_nodes = false;  // --reboot
  uint32_t ports = 0;          // --resv-ports, for each of its steps. It may be kPortsByTasks.
  // Set by the controller: see Accounts::ids. Zero if the job has no association, or is older than
  // these ids.
  uint32_t association_id = 0;
  uint32_t qos_id = 0;
  // sacctmgr sets these two. The second is a wait status that replaces the steps' worst.
  std::string system_comment;
  std::optional<uint32_t> derived_status;
  // srun --no-allocate: the job starts at once on the nodes that it names, and holds nothing of
  // them.
  bool takes_nothing = false;
  // Set as the job starts: the CpuBind of its nodes or its partition, in the words of --cpu-bind.
  std::string default_cpu_binding;

  bool operator==(const JobSpec&) const = default;
  Text Qos() const { return qos.empty() ? kNormalQos : Text(qos); }
  bool HasScript() const { return !interactive && het.offset == 0; }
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
  // It was purged, and has been loaded from an archive. The sums that the purge left still count
  // it.
  bool is_in_purged_usage = false;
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
  std::optional<int32_t> special_exit;       // The exit code for which RequeueExitHold holds it.
  std::shared_ptr<const Recovery> recovery;  // Null until something interrupts it.
  std::shared_ptr<const Attempt> attempt;    // Null until it starts.

  bool operator==(const Job&) const = default;

  bool IsArray() const { return array_id != kNoJob; }
  bool IsHet() const { return spec && spec->het.size > 0; }
  // Whether a fault makes the whole script run again. In a job without one, srun runs its step
  // again.
  bool ResumesScript() const { return request->auto_resume && spec->HasScript(); }
  // Whether the job is ending, and is or may yet be found to have been interrupted.
  bool MayResumeScript() const {
    return attempt && attempt->IsEnding() && !cancelled_by &&
           (attempt->is_interrupted || (ResumesScript() && attempt->HasFailed()));
  }
  // Whether the job is pending, and keeps the healthy nodes of its last attempt.
  bool WaitsToResume() const { return recovery && recovery->last_allocation; }
  // The id that the job's submitter was given: the array's, for a task of an array.
  JobId SubmissionId() const { return IsArray() ? array_id : id; }
  // What is taken off the job's priority: its nice value less its SiteFactor.
  int32_t PriorityPenalty() const {
    return static_cast<int32_t>(
        std::clamp<int64_t>(int64_t{nice} - spec->site_factor, -INT32_MAX, INT32_MAX));
  }
  // The id as users see it: "12", "12_3", "12_[3-9%2]" or "12+1".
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

// The same for the job's record of interruptions.
template <typename Edit>
void EditRecovery(Job& job, Edit edit) {
  auto recovery = std::make_shared<Recovery>(job.recovery ? *job.recovery : Recovery());
  edit(*recovery);
  job.recovery = std::move(recovery);
}

// The same for one of the attempt's running steps.
template <typename Edit>
void EditStep(Job& job, uint32_t step_id, Edit edit) {
  EditAttempt(job, [&](Attempt& attempt) {
    for (std::shared_ptr<const Step>& step : attempt.steps) {
      if (step->id != step_id) continue;
      auto copy = std::make_shared<Step>(*step);
      edit(*copy);
      step = std::move(copy);
    }
  });
}

// The state that squeue shows: the job's own, or else kConfiguring, kSpecialExit or kStopped.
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
