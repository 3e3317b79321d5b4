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
};
absl::StatusOr<std::vector<ProgramLine>> ReadProgramLines(Text name, Text text);

// `programs` is empty unless --multi-prog is given.
absl::StatusOr<TaskPlan> PlanTasks(const StepOptions& options,
                                   const std::vector<ProgramLine>& programs,
                                   const StepGrant& grant);

}  // namespace weft
