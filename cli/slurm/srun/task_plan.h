// What each task of a step runs, and where its streams go.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/slurm/srun/step_options.h"

namespace weft {

// Where srun puts a stream that it receives.
inline constexpr Text kOwnOutput = "\x01";
inline constexpr Text kOwnError = "\x02";

struct PlannedTask {
  uint32_t node_id = 0;
  std::string node;
  v1::TaskStart start;
  // A path, or one of the two above. Empty if the task writes its file itself.
  std::string output;
  std::string error;
};

struct TaskPlan {
  std::vector<PlannedTask> tasks;  // By rank.
  std::string input;               // The file that srun reads for them. Empty for its own input.
};

// A line of a --multi-prog file.
struct ProgramLine {
  std::optional<IndexSet> ranks;  // Missing for '*'.
  Words command;
};
absl::StatusOr<std::vector<ProgramLine>> ReadProgramLines(Text name, Text text);

// `programs` is empty unless --multi-prog is given.
absl::StatusOr<TaskPlan> PlanTasks(const StepOptions& options,
                                   const std::vector<ProgramLine>& programs,
                                   const StepGrant& grant);

}  // namespace weft
