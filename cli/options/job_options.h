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
  std::string distribution;
  std::string exports;
  std::vector<std::string> propagated_limits;
  // NAME=VALUE words that are passed on whatever --export says.
  std::vector<std::string> added_variables;
  // Whether variables such as SLURM_MEM_PER_CPU are left out, since they are not about this job.
  bool drops_job_options = false;

  // Where the options now being applied come from, for messages; empty for the environment.
  std::string source;
  // The first names of the options that were written out, and not only set by a variable.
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

// Takes the one kind of memory option that was given. A variable gives way to another kind that is
// written out. FinishJobOptions does this too.
absl::Status ChooseMemory(JobOptions& job);

// Settles what options say together, and fills in where the job is submitted from.
absl::Status FinishJobOptions(JobOptions& job);

// What the job inherits from this process, as --export and --propagate say.
absl::StatusOr<Environment> CaptureEnvironment(const JobOptions& job);

// --test-only: says when and where the job would start.
absl::Status WillRun(Client& client, const Submission& submission);

// Reports why a job or step could not be made, and returns the exit status: that of
// SLURM_EXIT_IMMEDIATE if --immediate gave up, or that of SLURM_EXIT_ERROR, or 1.
int FailJob(const absl::Status& status);

// Names, separated by blanks or lines, as a host list.
absl::Status ReadNodeFile(Text path, std::string& nodes);

}  // namespace weft
