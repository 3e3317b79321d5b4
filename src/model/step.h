// The steps that srun starts within a job, and how a step or a script ended.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/strong.h"
#include "model/container.h"
#include "model/job_state.h"
#include "model/resources.h"

namespace weft {

// A node's id within one attempt of a job, and its index in Allocation::nodes. A node keeps its
// slot even after the job has given it back, and no other node ever gets that slot.
using Slot = uint32_t;

// The sum of the samples of one GPU.
struct GpuUse {
  std::string node;
  uint32_t number = 0;
  uint32_t samples = 0;  // Only those in which the GPU said how busy it was.
  int64_t percent_sum = 0;
  int64_t peak_memory_bytes = 0;
  int64_t total_memory_bytes = 0;
  bool operator==(const GpuUse&) const = default;
};

// What is measured for each task. The values are stored, as indexes into TaskFigures.
enum class TaskMeasure : uint8_t {
  kCpuMicros,
  kResidentBytes,
  kVirtualBytes,
  kPageFaults,
  kReadBytes,
  kWrittenBytes
};
inline constexpr size_t kTaskMeasures = 6;

struct TaskValue {
  int64_t value = 0;
  std::string node;
  uint32_t task = 0;

  bool operator==(const TaskValue&) const = default;
};

// One measure over several tasks.
struct TaskFigure {
  TaskValue most;
  TaskValue least;
  int64_t total = 0;

  bool operator==(const TaskFigure&) const = default;
};

// One for each TaskMeasure, or none if no task has been measured.
using TaskFigures = std::vector<TaskFigure>;
void AddTaskFigures(TaskFigures& total, const TaskFigures& part);

// A task that has failed by itself.
struct TaskFailure {
  int64_t unix_millis = 0;  // Zero if there is none.
  std::string node;
  uint32_t task = 0;
  int32_t exit_code = 0;
  int32_t signal = 0;

  bool operator==(const TaskFailure&) const = default;
};

// How a batch script, a step or a hook ended, as its node saw it.
struct StepResult {
  int32_t exit_code = 0;
  int32_t signal = 0;
  bool stopped = false;  // The step was told to stop while it still ran.
  bool out_of_memory = false;
  bool timed_out = false;    // The step reached its own time limit.
  bool lost = false;         // Its shepherd or its node died, so how it ended is unknown.
  std::string launch_error;  // Why it could not start, or how a hook failed.
  Time end_time;
  int64_t peak_memory_bytes = 0;
  int64_t user_cpu_micros = 0;
  int64_t system_cpu_micros = 0;
  std::string node;           // Where a hook ran, or which node has the fault.
  std::string fault;          // Why that node should take no more jobs.
  bool at_own_limit = false;  // The memory limit that was reached was the step's, not the job's.
  int64_t job_peak_memory_bytes = 0;  // Of all the job's processes on a node.
  std::vector<GpuUse> gpus;
  TaskFigures tasks;
  bool stalled = false;       // It was stopped for writing nothing (--stall-timeout).
  bool lease_lapsed = false;  // It was killed since its resume lease had run out.
  TaskFailure first_failure;  // Among the tasks of an srun step.
  std::string oom_node;       // Where a process was killed for lack of memory.

  bool operator==(const StepResult&) const = default;
};

// Takes the worse outcome, the greater peak and the sum of the CPU times.
void AddResult(StepResult& total, const StepResult& part);

// A step's part of one of its job's nodes.
struct StepNode {
  Slot slot = 0;
  IndexSet ranks;
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;                       // Zero: the step shares the job's.
  uint32_t host = 0;                // Which of the step's agents has the node, counted from 0.
  std::vector<ResourceCount> gres;  // The generic resources that it holds, other than GPUs.
};

inline constexpr Text kInteractiveStep = "interactive";
inline constexpr Text kHelperStep = "helper";

// A set of tasks that srun starts within a job.
struct Step {
  uint32_t id = 0;    // From 1, within one attempt of the job.
  std::string label;  // What follows the dot in "12.0".
  std::string name;
  std::string idempotency_key;
  std::vector<StepNode> nodes;
  uint32_t cpus_per_task = 1;
  uint32_t ids_per_task = 1;  // CPU ids. More than cpus_per_task if hyperthreads are left idle.
  uint32_t gpus_per_task = 0;
  bool overlap = false;
  bool holds_gpus =
      false;              // Otherwise it sees all the job's GPUs, and keeps none from other steps.
  Duration time_limit{};  // Zero: the job's.

  JobState state = JobState::kRunning;
  Time start_time;
  StepResult result;        // Set when the step has ended on all its nodes.
  std::string submit_line;  // Only the owner and administrators are shown it.
  std::string layout;       // How its tasks are distributed, as sacct shows that.
  std::shared_ptr<const Container> container;
  bool auto_resume = false;
  Duration resume_lease{};  // See model/witnesses.h. Zero: it has none.
  uint32_t restarts = 0;    // How often srun has run it before.
  IndexSet ports;           // No other step on its nodes is given these.
  // If --gpus-per-task lists several types: what each task gets of each, those with a type first.
  std::vector<ResourceCount> gpu_mix;
  std::optional<Uid> cancelled_by;  // Set by an scancel that names the step.

  uint32_t Tasks() const;
};

}  // namespace weft
