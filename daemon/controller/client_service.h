// The calls of sbatch, squeue and the rest. Changes go to the engine; questions do not.
#pragma once

#include <string>

#include "daemon/controller/service_context.h"
#include "rpc/listener.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {

class ClientService final : public v1::Controller::Service {
 public:
  using Context = grpc::ServerContext;

  ClientService(Listener& listener, ServiceContext& services)
      : listener_(listener), services_(services), engine_(services.engine) {}

  grpc::Status Submit(Context* context, const v1::SubmitRequest* request,
                      v1::Receipt* reply) override;
  grpc::Status SubmitMany(Context* context, const v1::SubmitRequests* request,
                          v1::SubmitResults* reply) override;
  grpc::Status Rehearse(Context* context, const v1::Submission* request,
                        v1::Receipt* reply) override;
  grpc::Status ControlJobs(Context* context, const v1::JobControl* request,
                           v1::JobFaults* reply) override;
  grpc::Status ListJobs(Context* context, const v1::JobQuery* request,
                        grpc::ServerWriter<v1::JobListing>* writer) override;
  grpc::Status ExplainJob(Context* context, const v1::JobRef* request,
                          v1::Explanations* reply) override;
  grpc::Status WatchJobs(Context* context, const v1::WatchRequest* request,
                         grpc::ServerWriter<v1::JobEvents>* writer) override;
  grpc::Status WaitJob(Context* context, const v1::JobRef* request, v1::Empty* reply) override;
  grpc::Status GetScript(Context* context, const v1::JobRef* request, v1::Script* reply) override;
  grpc::Status Describe(Context* context, const v1::Empty* request,
                        v1::ClusterView* reply) override;
  grpc::Status AttendJob(Context* context, const v1::Attendance* request,
                         v1::Empty* reply) override;
  grpc::Status CreateStep(Context* context, const v1::StepRequest* request,
                          v1::StepGrant* reply) override;
  grpc::Status ListAccounts(Context* context, const v1::Empty* request,
                            v1::AccountListing* reply) override;
  grpc::Status ReportUsage(Context* context, const v1::UsageQuery* request,
                           v1::UsageReport* reply) override;
  grpc::Status EditReservation(Context* context, const v1::ReservationEdit* request,
                               v1::Name* reply) override;
  grpc::Status EditLease(Context* context, const v1::LeaseEdit* request, v1::Empty* reply) override;
  grpc::Status PreviewConfig(Context* context, const v1::ConfigText* request,
                             v1::Notices* reply) override;
  grpc::Status EditAccounts(Context* context, const v1::AccountEdit* request,
                            v1::Empty* reply) override;
  grpc::Status UpdateNodes(Context* context, const v1::NodeUpdate* request,
                           v1::Empty* reply) override;
  grpc::Status EditPartition(Context* context, const v1::PartitionEdit* request,
                             v1::Empty* reply) override;
  grpc::Status Reconfigure(Context* context, const v1::Empty* request, v1::Notices* reply) override;

  grpc::Status ListHosts(Context* context, const v1::Empty* request, v1::Hosts* reply) override;
  grpc::Status MakeToken(Context* context, const v1::TokenRequest* request,
                         v1::Name* reply) override;
  grpc::Status RevokeHosts(Context* context, const v1::Name* request, v1::Empty* reply) override;
  grpc::Status Backup(Context* context, const v1::Empty* request,
                      grpc::ServerWriter<v1::Chunk>* writer) override;

 private:
  // The least that a caller must be. The core asks more of some.
  enum class Needs : uint8_t {
    kAnyone,
    kUserOrNodeRoot,
    kUser,  // Whom the host speaks for.
    kRoot,  // An administrator who is not just appointed.
  };

  // Every call goes through here, so none is served without an identity.
  grpc::Status Serve(const Context* context, Needs needs,
                     absl::FunctionRef<absl::Status(const Caller&)> handler, int weight = 1);
  // Reads history for the core's queries.
  auto History() {
    return [this](const HistoryQuery& part, JobVisitor each) {
      return services_.archive.ReadEnded(part, each);
    };
  }
  absl::Status SubmitEach(const Caller& caller, const v1::SubmitRequests& requests,
                          v1::SubmitResults& results);
  absl::Status SendJobs(const Caller& caller, const v1::JobQuery& request,
                        grpc::ServerWriter<v1::JobListing>& writer);
  absl::StatusOr<bool> List(const QueryContext& context, const JobQuery& query,
                            const Estimates* estimates, absl::FunctionRef<bool(JobView)> visit);

  Listener& listener_;
  ServiceContext& services_;
  Engine& engine_;
};

}  // namespace weft
