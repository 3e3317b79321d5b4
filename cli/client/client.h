// A command's calls to the controller.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/events.h"
#include "model/explanation.h"
#include "model/requests.h"
#include "model/steps.h"
#include "model/usage.h"
#include "model/views.h"

namespace weft {

// Each call waits a while for a controller that is restarting. One that is safe to repeat is also
// made again if the connection breaks.
class Client {
 public:
  // Finds the controller by $SLURM_CONF.
  Client();
  explicit Client(std::string socket_path);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  absl::StatusOr<Receipt> Submit(Submission submission, const Payload& payload);
  absl::StatusOr<Receipt> WillRun(const Submission& submission);
  absl::StatusOr<std::vector<JobFault>> ControlJobs(const JobControl& control);
  absl::StatusOr<JobListing> ListJobs(const JobQuery& query);
  absl::StatusOr<std::vector<Explanation>> ExplainJob(const JobRef& job);
  // If it follows, it goes on from its cursor after any restart, until `take` returns false.
  absl::Status WatchJobs(WatchRequest request, absl::FunctionRef<bool(const JobEvents&)> take);
  // For as long as it takes, through any number of restarts.
  absl::Status WaitJob(const JobRef& job);
  // See AttendJob in controller.proto. Without a state it waits for the end.
  absl::Status AttendJob(JobId id, std::optional<JobState> state);
  // Attends until the job's end, from another thread. The first such call goes ahead of any later
  // one on this connection, so the controller sees this process die however soon that is.
  void StayPresent(JobId id);
  absl::StatusOr<StepGrant> CreateStep(StepRequest request);
  absl::StatusOr<AccountListing> ListAccounts();
  absl::StatusOr<UsageReport> ReportUsage(const UsageQuery& query);
  absl::Status EditAccounts(const AccountEdit& edit);
  absl::StatusOr<std::string> GetScript(const JobRef& job);
  absl::StatusOr<ClusterView> Describe();
  absl::Status UpdateNodes(const NodeUpdate& update);
  absl::Status EditPartition(const PartitionEdit& edit);
  absl::StatusOr<std::string> EditReservation(const ReservationEdit& edit);
  absl::Status EditLease(const LeaseEdit& edit);
  absl::StatusOr<std::vector<std::string>> Reconfigure();
  absl::StatusOr<std::vector<std::string>> PreviewConfig(const ConfigText& text);

  absl::StatusOr<Hosts> ListHosts();
  absl::StatusOr<std::string> MakeToken(const std::string& hosts, Duration lifetime);
  absl::Status RevokeHosts(const std::string& hosts);
  // Writes the database to the descriptor.
  absl::Status Backup(int fd);

  // Succeeds if `names`, from --clusters, is empty or includes this cluster.
  absl::Status CheckCluster(const std::vector<std::string>& names);
  void SetPatience(Duration patience);
  // From now on it sees only what anybody may.
  void BeAnonymous();

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace weft
