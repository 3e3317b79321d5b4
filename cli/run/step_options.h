// srun's options for its step and tasks.
#pragma once

#include <optional>
#include <string>

#include "cli/common/job_options.h"
#include "model/steps.h"
#include "weft/v1/steps.pb.h"

namespace weft {

struct StepOptions {
  JobOptions job;
  StepRequest step;
  Words command;
  std::string job_id;
  std::optional<Duration> immediate;

  std::string input;
  std::string output;
  std::string error;
  bool label = false;
  bool unbuffered = false;
  bool terminal = false;
  bool multi_program = false;
  bool preserve_variables = false;
  v1::CpuBinding binding;
  // The configuration decides those that are not set.
  std::optional<std::string> mpi;
  std::optional<bool> kill_on_bad_exit;
  std::optional<Duration> wait;

  bool quiet = false;
  bool verbose = false;
  bool test_only = false;
  bool quit_on_interrupt = false;
  bool pass_interrupts = false;
};

// Reads the variables and then the command line.
absl::Status ReadStepOptions(const Words& words, StepOptions& options);

}  // namespace weft
