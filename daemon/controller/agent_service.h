// The controller's end of the agents' streams.
#pragma once

#include "daemon/controller/engine.h"
#include "rpc/listener.h"
#include "store/archive.h"
#include "weft/v1/agent.grpc.pb.h"

namespace weft {

class AgentService final : public v1::Agents::Service {
 public:
  using Stream = grpc::ServerReaderWriter<v1::Order, v1::AgentMessage>;

  AgentService(Listener& listener, Engine& engine, Outboxes& outboxes, Archive& archive)
      : listener_(listener), engine_(engine), outboxes_(outboxes), archive_(archive) {}

  grpc::Status Attach(grpc::ServerContext* context, Stream* stream) override;

 private:
  absl::Status Converse(grpc::ServerContext& context, Stream& stream);
  absl::Status SendOrders(Outbox& outbox, Stream& stream);

  Listener& listener_;
  Engine& engine_;
  Outboxes& outboxes_;
  Archive& archive_;
};

}  // namespace weft
