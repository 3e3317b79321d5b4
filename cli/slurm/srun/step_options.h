// srun's options for its step and tasks.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "cli/options/cli_filter.h"
#include "cli/options/distribution.h"
#include "cli/options/job_options.h"
#include "model/steps.h"
#include "weft/v1/steps.pb.h"

namespace weft {

// Options that describe a job, and so have no effect on a step of an existing job.
inline constexpr auto kJobOnlyOptions = std::to_array<Text>({"partition",
                                                             "mincpus",
                                                             "sockets-per-node",
                                                             "cores-per-socket",
                                                             "tmp",
                                                             "gpus-per-socket",
                                                             "gres-flags",
                                                             "licenses",
                                                             "prefer",
                                                             "oversubscribe",
                                                             "contiguous",
                                                             "spread-job",
                                                             "use-min-nodes",
                                                             "account",
                                                             "qos",
                                                             "reservation",
                                                             "wckey",
                                                             "comment",
                                                             "dependency",
                                                             "begin",
                                                             "deadline",
                                                             "hold",
                                                             "nice",
                                                             "priority",
                                                             "signal",
                                                             "mail-type",
                                                             "mail-user"});

struct StepOptions {
  JobOptions job;
  StepRequest step;
  Words command;
  CliFilter filter;
  std::string job_id;
  std::optional<Duration> immediate;
  TaskDistribution distribution;
  // SLURM_HOSTFILE places the tasks, although no option asks for that.
  bool follows_host_file = false;

  std::string input;
  std::string output;
  std::string error;
  bool label = false;
  bool unbuffered = false;
  bool terminal = false;
  bool multi_program = false;
  bool preserve_variables = false;
  v1::CpuBinding binding;
  // If these three are unset, the configuration decides.
  std::optional<std::string> mpi;
  std::optional<bool> kill_on_bad_exit;
  std::optional<Duration> wait;

  bool quiet = false;
  bool verbose = false;
  bool test_only = false;
  bool quit_on_interrupt = false;
  bool pass_interrupts = false;
};

// Reads the variables and then the command line. For a step of an existing job, ShapeStepInJob
// does the rest. Aborted means that cli_filter.lua has refused the command.
absl::Status ReadStepOptions(const Words& words, StepOptions& options);

}  // namespace weft
