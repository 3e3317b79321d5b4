// The controller's end of the agents' streams, and the other calls that hosts make for themselves.
#pragma once

#include "daemon/controller/service_context.h"
#include "rpc/listener.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {

class AgentService final : public v1::Agents::Service {
 public:
  using Context = grpc::ServerContext;
  using Stream = grpc::ServerReaderWriter<agent::Order, agent::AgentMessage>;

  AgentService(Listener& listener, ServiceContext& services)
      : listener_(listener), services_(services), engine_(services.engine) {}

  grpc::Status Attach(Context* context, Stream* stream) override;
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
                             v1::Empty* reply) override;

 private:
  // Sets `node` to what the agent is for, as soon as that is known.
  absl::Status ServeAgent(Context& context, Stream& stream, std::string& node);
  void HandleMessage(AgentId agent, const agent::AgentMessage& message, Outbox& outbox);
  absl::Status SendOrders(AgentId agent, const std::shared_ptr<Outbox>& outbox, Stream& stream);
  // Tells the core that a step has ended before its launch was sent to its agent.
  void ReportUnlaunched(AgentId agent, Report report);
  absl::Status AdmitHost(const agent::JoinRequest& request, agent::Certificate& reply);
  absl::Status RequireHost(const Origin& origin);

  Listener& listener_;
  ServiceContext& services_;
  Engine& engine_;
};

}  // namespace weft
