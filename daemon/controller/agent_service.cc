#include "daemon/controller/agent_service.h"

#include <spdlog/spdlog.h>

#include "absl/cleanup/cleanup.h"
#include "codec/agent.h"
#include "daemon/controller/callers.h"
#include "policy/access.h"
#include "rpc/channel.h"

namespace weft {

absl::Status AgentService::SendOrders(Outbox& outbox, Stream& stream) {
  JobId loaded;  // The tasks of an array come one after another.
  std::shared_ptr<const Payload> payload;
  for (std::vector<Order> orders; !(orders = outbox.Take()).empty();) {
    for (Order& order : orders) {
      const bool needs_script = order.launch && !order.launch->step;
      if (needs_script && order.launch->job.SubmissionId() != loaded) {
        loaded = order.launch->job.SubmissionId();
        WEFT_ASSIGN_OR_RETURN(Payload read, archive_.ReadPayload(loaded));
        payload = std::make_shared<Payload>(std::move(read));
      }
      if (needs_script) order.payload = payload;
      if (!stream.Write(Encode(order))) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

absl::Status AgentService::Converse(grpc::ServerContext& context, Stream& stream) {
  WEFT_ASSIGN_OR_RETURN(const Caller caller, Identify(listener_, context));
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "attach an agent"));
  v1::AgentMessage message;
  if (!stream.Read(&message) || !message.has_hello())
    return Invalid("an agent's first message must be its hello");
  const auto hello = Decode<Hello>(message.hello());

  const auto opened = outboxes_.Open();
  const AgentId agent = opened.first;
  Outbox& outbox = *opened.second;
  const absl::Cleanup leave = [this, agent] {
    outboxes_.Remove(agent);
    engine_.Post([agent](Core& core) { core.DisconnectAgent(agent); });
  };
  WEFT_RETURN_IF_ERROR(engine_.Call([&](Core& core) { return core.ConnectAgent(agent, hello); }));
  spdlog::info("the agent for {} is attached, with {} runs",
               hello.node.empty() ? "all nodes" : hello.node, hello.runs.size());

  const std::jthread reader([&] {
    while (stream.Read(&message)) {
      if (!message.has_report()) continue;
      engine_.Post([agent, report = Decode<Report>(message.report())](Core& core) {
        core.AcceptReport(agent, report);
      });
    }
    outbox.Close();
  });
  absl::Status status = SendOrders(outbox, stream);
  context.TryCancel();
  return status;
}

grpc::Status AgentService::Attach(grpc::ServerContext* context, Stream* stream) {
  const absl::Status status = Converse(*context, *stream);
  spdlog::log(status.ok() ? spdlog::level::info : spdlog::level::warn, "an agent is gone. {}",
              std::string(status.message()));
  return ToGrpc(status);
}

}  // namespace weft
