// What each task of a step runs, and where its streams go.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/slurm/srun/step_options.h"

namespace weft {

// Stand-ins for a path, which mean srun's own standard output and standard error.
inline constexpr Text kOwnOutput = "\x01";
inline constexpr Text kOwnError = "\x02";

struct PlannedTask {
  uint32_t node_id = 0;
  std::string node;
  v1::TaskStart start;
  // Where srun writes the stream: a path, kOwnOutput or kOwnError. Empty if the task writes its
  // file itself.
  std::string output;
  std::string error;
};

struct TaskPlan {
  std::vector<PlannedTask> tasks;  // By rank.
  // The file that srun reads for the tasks. Empty for srun's own standard input.
  std::string input;
};

// A line of a --multi-prog file.
struct ProgramLine {
  std::optional<IndexSet> ranks;  // Unset for '*'.
  Words command;
  std::string where;  // "FILE:LINE"
};
// A line that ends with a backslash goes on in the next.
absl::StatusOr<std::vector<ProgramLine>> ReadProgramLines(Text name, Text text);

// A step, or one component of a heterogeneous step.
struct StepComponent {
  StepOptions options;                // With their defaults filled in.
  std::vector<ProgramLine> programs;  // Empty unless --multi-prog is given.
  StepGrant grant;
};

// Fails if a --multi-prog file lists a rank that the step does not have.
absl::Status CheckListedRanks(const std::vector<StepComponent>& components);

// The ranks and node ids of each component follow those of the one before.
absl::StatusOr<TaskPlan> PlanTasks(const std::vector<StepComponent>& components);

}  // namespace weft
