// Passes the calls of this host's users on to the controller, with the uid that the kernel vouched
// for.
#pragma once

#include <atomic>
#include <memory>

#include "absl/functional/function_ref.h"
#include "daemon/agent/uplink.h"
#include "rpc/listener.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {

class ClientRelay final : public v1::Controller::Service {
 public:
  using Context = grpc::ServerContext;
  using Stub = v1::Controller::Stub;

  ClientRelay(Listener& listener, Uplink& uplink) : listener_(listener), uplink_(uplink) {}
  // From now on a call that is cut off is the agent's doing, not its client's.
  void Close() { closing_ = true; }

  grpc::Status AttendJob(Context* context, const v1::Attendance* request,
                         v1::Empty* reply) override;
  grpc::Status ListJobs(Context* context, const v1::JobQuery* request,
                        grpc::ServerWriter<v1::JobListing>* writer) override {
    return PassStream(*context, &Stub::ListJobs, *request, *writer);
  }
  grpc::Status WatchJobs(Context* context, const v1::WatchRequest* request,
                         grpc::ServerWriter<v1::JobEvents>* writer) override {
    return PassStream(*context, &Stub::WatchJobs, *request, *writer);
  }
  grpc::Status Backup(Context* context, const v1::Empty* request,
                      grpc::ServerWriter<v1::Chunk>* writer) override {
    return PassStream(*context, &Stub::Backup, *request, *writer);
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WEFT_RELAY(Method, Request, Reply)                                                       \
  grpc::Status Method(Context* context, const v1::Request* request, v1::Reply* reply) override { \
    return Pass(*context, [&](Stub& stub, grpc::ClientContext& call) {                           \
      return stub.Method(&call, *request, reply);                                                \
    });                                                                                          \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  WEFT_RELAY(Submit, SubmitRequest, Receipt)
  WEFT_RELAY(SubmitMany, SubmitRequests, SubmitResults)
  WEFT_RELAY(Rehearse, Submission, Receipt)
  WEFT_RELAY(ControlJobs, JobControl, JobFaults)
  WEFT_RELAY(ExplainJob, JobRef, Explanations)
  WEFT_RELAY(WaitJob, JobRef, Empty)
  WEFT_RELAY(GetScript, JobRef, Script)
  WEFT_RELAY(Describe, Empty, ClusterView)
  WEFT_RELAY(CreateStep, StepRequest, StepGrant)
  WEFT_RELAY(ListAccounts, Empty, AccountListing)
  WEFT_RELAY(ReportUsage, UsageQuery, UsageReport)
  WEFT_RELAY(EditAccounts, AccountEdit, Empty)
  WEFT_RELAY(EditReservation, ReservationEdit, Name)
  WEFT_RELAY(EditLease, LeaseEdit, Empty)
  WEFT_RELAY(UpdateNodes, NodeUpdate, Empty)
  WEFT_RELAY(EditPartition, PartitionEdit, Empty)
  WEFT_RELAY(Reconfigure, Empty, Notices)
  WEFT_RELAY(PreviewConfig, ConfigText, Notices)
  WEFT_RELAY(ListHosts, Empty, Hosts)
  WEFT_RELAY(MakeToken, TokenRequest, Name)
  WEFT_RELAY(RevokeHosts, Name, Empty)
#undef WEFT_RELAY

 private:
  // The call ends with the client's, unless it is `detached`.
  grpc::Status Pass(const Context& context,
                    absl::FunctionRef<grpc::Status(Stub&, grpc::ClientContext&)> call,
                    bool detached = false);

  template <typename Request, typename Part>
  grpc::Status PassStream(const Context& context,
                          std::unique_ptr<grpc::ClientReader<Part>> (Stub::*method)(
                              grpc::ClientContext*, const Request&),
                          const Request& request, grpc::ServerWriter<Part>& writer) {
    return Pass(context, [&](Stub& stub, grpc::ClientContext& call) {
      const auto reader = (stub.*method)(&call, request);
      for (Part part; reader->Read(&part);) {
        if (!writer.Write(part)) call.TryCancel();
      }
      return reader->Finish();
    });
  }

  Listener& listener_;
  Uplink& uplink_;
  std::atomic<bool> closing_ = false;
};

}  // namespace weft
