// srun's options for its step and tasks.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "cli/options/cli_filter.h"
#include "cli/options/distribution.h"
#include "cli/options/job_options.h"
#include "cli/slurm/sbcast/broadcast.h"
#include "cli/slurm/srun/x11_display.h"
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
                                                             "switches",
                                                             "segment",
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
                                                             "reboot",
                                                             "signal",
                                                             "mail-type",
                                                             "mail-user",
                                                             "time-min",
                                                             "extra"});

struct StepOptions {
  JobOptions job;
  StepRequest step;
  Words command;
  CliFilter filter;
  std::string job_id;
  IndexSet het_groups;  // The components of the job in which it runs. Empty if none was named.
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
  std::string task_prolog;
  std::string task_epilog;
  std::optional<std::string> broadcast_to;  // --bcast
  Broadcast broadcast;
  std::string x11;     // On which nodes, if any.
  X11Display display;  // Set if `x11` is.
  // These run on srun's own host. If unset, the configuration decides.
  std::optional<std::string> prolog;
  std::optional<std::string> epilog;
  // If these three are unset, the configuration decides.
  std::optional<std::string> mpi;
  std::optional<bool> kill_on_bad_exit;
  std::optional<Duration> wait;
  uint32_t tree_width = 0;  // Zero: the site's.
  // Tasks write no files themselves, since a --stall-timeout has to see their output.
  bool output_is_watched = false;

  bool quiet = false;
  int verbose = 0;  // How often -v is given.
  // A task's failure is not reported if the one before it had the same exit status.
  bool skips_repeated_failures = false;
  bool test_only = false;
  bool quit_on_interrupt = false;
  bool pass_interrupts = false;
};

// Reads the variables and then the command line, and returns the options of each component. For a
// step of an existing job, ShapeStepInJob does the rest. Aborted means that cli_filter.lua has
// refused the command.
absl::StatusOr<std::deque<StepOptions>> ReadStepOptions(const Words& words);

// Binds the tasks as the site's CpuBind says, unless the options have decided.
void ApplyDefaultBinding(Text default_binding, StepOptions& options);

}  // namespace weft
