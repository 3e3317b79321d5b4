// The options that describe a job.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/client/client.h"
#include "cli/options/options.h"
#include "model/requests.h"

namespace weft {

// Options may be applied from several places; a later value replaces an earlier one.
struct JobOptions {
  Submission submission;
  std::vector<std::string> clusters;
  std::optional<Uid> uid;  // --uid
  std::optional<Gid> gid;
  std::string distribution;
  std::string exports;
  std::vector<std::string> propagated_limits;
  // NAME=VALUE words that are passed on whatever --export says.
  std::vector<std::string> added_variables;
  // Whether to drop variables such as SLURM_MEM_PER_CPU, because they describe another job.
  bool drops_job_options = false;

  // Where the options being applied come from, for messages. Empty for the environment.
  std::string source;
  // The first names of the options that were given explicitly, and not only through a variable.
  std::set<Text> written;
  struct MemoryOption {
    Text name;
    MemoryRequest request;
    std::string source;
  };
  std::vector<MemoryOption> memory_options;
};

void AddJobOptions(Options& options, JobOptions& job);

Option OpenModeOption(JobSpec& spec);
Options RetryOptions(JobSpec& spec);

// --x11, for srun and salloc. `nodes` becomes all, first or last.
Option X11Option(std::string& nodes);

// Picks the memory option that applies, and fails if several kinds conflict. An explicit option
// overrides a variable of another kind. FinishJobOptions calls this too.
absl::Status ChooseMemory(JobOptions& job);

// Checks the options against each other, and fills in where the job is submitted from.
absl::Status FinishJobOptions(JobOptions& job);

// What the job inherits from this process, as --export and --propagate say.
absl::StatusOr<Environment> CaptureEnvironment(const JobOptions& job);

// Lets the command take --uid and --gid, which AddJobOptions refuses. It must then call
// AssumeOwner.
void AddOwnerOptions(Options& options, JobOptions& job);
// With --uid or --gid, this process becomes that user for good. The controller learns a job's owner
// from the kernel alone.
absl::Status AssumeOwner(const JobOptions& job);

// --test-only: says when and where the job would start.
absl::Status WillRun(Client& client, const Submission& submission);

// Reports why a job or step could not be created, and returns the exit status:
// $SLURM_EXIT_IMMEDIATE if --immediate gave up, and otherwise $SLURM_EXIT_ERROR. If the variable is
// unset, returns 1.
int FailJob(const absl::Status& status);

// Reads node names, separated by blanks or lines, from a file into a host list.
absl::Status ReadNodeFile(Text path, std::string& nodes);

}  // namespace weft
