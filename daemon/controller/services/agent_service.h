// The controller's end of the agents' streams, and the other calls that hosts make for themselves.
#pragma once

#include "daemon/controller/services/service_context.h"
#include "rpc/listener.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {

class AgentService final : public v1::Agents::WithAsyncMethod_Attach<v1::Agents::Service> {
 public:
  using Context = grpc::ServerContext;

  AgentService(Listener& listener, ServiceContext& services)
      : listener_(listener), services_(services), engine_(services.engine) {}

  // Call this once the listener has started. Each agent then gets an AgentStream.
  void AwaitAgents();

  grpc::Status Join(Context* context, const agent::JoinRequest* request,
                    agent::Certificate* reply) override;
  grpc::Status Renew(Context* context, const agent::JoinRequest* request,
                     agent::Certificate* reply) override;
  grpc::Status Vouch(Context* context, const agent::Voucher* request, v1::Empty* reply) override;
  grpc::Status Locate(Context* context, const v1::Name* request,
                      agent::NodeAddress* reply) override;
  grpc::Status Copy(Context* context, const v1::Empty* request,
                    grpc::ServerWriter<v1::Chunk>* writer) override;

  grpc::Status ReportStandby(Context* context, const v1::StandbyReport* request,
                             v1::StandbyOrders* reply) override;

 private:
  absl::Status AdmitHost(const agent::JoinRequest& request, agent::Certificate& reply);

  Listener& listener_;
  ServiceContext& services_;
  Engine& engine_;
};

}  // namespace weft
