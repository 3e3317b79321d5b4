// An allocation that srun or salloc has made, and holds until it exits.
#pragma once

#include <functional>
#include <optional>

#include "cli/client/client.h"
#include "cli/options/job_options.h"

namespace weft {

// The option --immediate, or -I[SECONDS].
Option ImmediateOption(std::optional<Duration>& patience);

class HeldJob {
 public:
  // Queues the job and waits for it to start. `on_queued` is called if it has to wait. If the
  // process ends meanwhile, the controller cancels the job.
  static absl::StatusOr<HeldJob> Acquire(Client& client, JobOptions& options,
                                         std::optional<Duration> patience,
                                         absl::FunctionRef<void(const JobView&)> on_queued);

  const Job& job() const { return job_; }
  const ClusterHeader& header() const { return header_; }

  // Starts the client keepalive on another thread, which calls `on_revoked` if anyone else ends the
  // job.
  absl::Status StartKeepalive(std::function<void(const Job&)> on_revoked) const;
  // Gives the allocation back. `status` is the command's exit status as a shell gives it: above 128
  // for a signal.
  void Release(Client& client, int status) const;

 private:
  HeldJob(Job job, ClusterHeader header) : job_(std::move(job)), header_(std::move(header)) {}

  Job job_;
  ClusterHeader header_;
};

// Looks up exactly one job, however old. Fails for an array.
absl::StatusOr<JobListing> LookUpJob(Client& client, const std::string& id);

}  // namespace weft
