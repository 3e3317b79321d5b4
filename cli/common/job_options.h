// The options that describe a job.
#pragma once

#include <string>
#include <vector>

#include "cli/common/client.h"
#include "cli/common/options.h"
#include "model/requests.h"

namespace weft {

// Options may be applied from several places; a later value replaces an earlier one.
struct JobOptions {
  Submission submission;
  std::vector<std::string> clusters;
  std::string distribution;
  std::string exports;
  std::vector<std::string> propagated_limits;

  // Where the options now being applied come from, for messages; empty for the environment.
  std::string source;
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

// Settles what options say together, and fills in where the job is submitted from.
absl::Status FinishJobOptions(JobOptions& job);

// What the job inherits from this process, as --export and --propagate say.
absl::StatusOr<Environment> CaptureEnvironment(const JobOptions& job);

// --test-only: says when and where the job would start.
absl::Status Rehearse(Client& client, const Submission& submission);

// Names, separated by blanks or lines, as a host list.
absl::Status ReadNodeFile(Text path, std::string& nodes);

}  // namespace weft
