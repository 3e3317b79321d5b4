// The calls of sbatch, squeue and the rest. Changes go to the engine; questions do not.
#pragma once

#include <string>

#include "daemon/controller/attendance.h"
#include "daemon/controller/configurator.h"
#include "daemon/controller/engine.h"
#include "daemon/controller/forecaster.h"
#include "rpc/listener.h"
#include "store/archive.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {

class ClientService final : public v1::Controller::Service {
 public:
  using Context = grpc::ServerContext;

  ClientService(Listener& listener, Engine& engine, Archive& archive, Attendance& attendance,
                Configurator& configurator)
      : listener_(listener),
        engine_(engine),
        archive_(archive),
        attendance_(attendance),
        configurator_(configurator) {}

  grpc::Status Submit(Context* context, const v1::SubmitRequest* request,
                      v1::Receipt* reply) override;
  grpc::Status Rehearse(Context* context, const v1::Submission* request,
                        v1::Receipt* reply) override;
  grpc::Status ControlJobs(Context* context, const v1::JobControl* request,
                           v1::JobFaults* reply) override;
  grpc::Status ListJobs(Context* context, const v1::JobQuery* request,
                        grpc::ServerWriter<v1::JobListing>* writer) override;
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

 private:
  // Every call goes through here, so none is served without an identity.
  grpc::Status Serve(const Context* context,
                     absl::FunctionRef<absl::Status(const Caller&)> handler);
  absl::StatusOr<bool> List(const QueryContext& context, const JobQuery& query,
                            const Estimates* estimates, absl::FunctionRef<bool(JobView)> visit);

  Listener& listener_;
  Engine& engine_;
  Archive& archive_;
  Attendance& attendance_;
  Configurator& configurator_;
  Forecaster forecaster_;
};

}  // namespace weft
