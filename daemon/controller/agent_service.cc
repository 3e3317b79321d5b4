#include "daemon/controller/agent_service.h"

#include <spdlog/spdlog.h>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/bind_front.h"
#include "base/text.h"
#include "codec/agent.h"
#include "core/nodes/trust.h"
#include "daemon/controller/callers.h"
#include "exec/owner_check.h"
#include "os/process.h"
#include "rpc/channel.h"

namespace weft {

void AgentService::ReportUnlaunched(AgentId agent, Report report) {
  if (!report.result.launch_error.empty())
    spdlog::warn("{} of job {} is not launched: {}",
                 report.step_id.kind == StepKind::kBatch ? "the script" : "a step",
                 report.step_id.job.value(), report.result.launch_error);
  engine_.Post(
      [agent, report = std::move(report)](Core& core) { core.AcceptReport(agent, report); });
}

absl::Status AgentService::SendOrders(AgentId agent, const std::shared_ptr<Outbox>& outbox,
                                      Stream& stream) {
  JobId loaded;  // The tasks of an array share a payload, and usually come one after another.
  std::shared_ptr<const Payload> payload;
  LaunchQueue launches;
  OwnerCheck owners(services_.users, [outbox] { outbox->Wake(); });
  while (auto taken = outbox->Take(launches.empty() ? std::chrono::hours(1) : Duration(1))) {
    AgentActions actions;
    const auto now = UserCache::Clock::now();
    for (Order& order : *taken) launches.Add(std::move(order), now, actions);
    launches.Advance(absl::bind_front(&OwnerCheck::OnController, &owners), actions);
    for (Report& report : actions.reports) ReportUnlaunched(agent, std::move(report));
    std::vector<Order>& orders = actions.orders;
    for (Order& order : orders) {
      const bool needs_script = order.launch && order.step_id.kind == StepKind::kBatch;
      if (needs_script && order.launch->job.SubmissionId() != loaded) {
        loaded = order.launch->job.SubmissionId();
        WEFT_ASSIGN_OR_RETURN(Payload read, services_.archive.ReadPayload(loaded));
        payload = std::make_shared<Payload>(std::move(read));
      }
      if (needs_script) order.payload = payload;
      grpc::WriteOptions options;
      if (&order != &orders.back()) options.set_buffer_hint();
      if (!stream.Write(Encode(order), options)) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

absl::Status AgentService::RequireHost(const Origin& origin) {
  if (origin.host.empty())
    return absl::UnauthenticatedError("Access/permission denied: that needs a host's certificate");
  return CheckEnrolled(*engine_.snapshot(), origin.host, origin.enrolment);
}

void AgentService::HandleMessage(AgentId agent, const agent::AgentMessage& message,
                                 Outbox& outbox) {
  outbox.NoteHeard();
  if (message.has_report()) {
    engine_.Post([agent, report = Decode<Report>(message.report())](Core& core) {
      core.AcceptReport(agent, report);
    });
  } else if (message.has_registration() || message.has_unasked_registration()) {
    auto registration = Decode<Registration>(
        message.has_registration() ? message.registration() : message.unasked_registration());
    registration.unasked = message.has_unasked_registration();
    engine_.Post([agent, registration = std::move(registration)](Core& core) {
      core.AcceptRegistration(agent, registration);
    });
  } else if (message.has_idle_alert()) {
    engine_.Post([agent, alert = Decode<IdleAlert>(message.idle_alert())](Core& core) {
      core.AcceptIdleAlert(agent, alert);
    });
  } else if (message.has_heartbeat() && engine_.Leads()) {
    outbox.Add({.kind = OrderKind::kEcho, .epoch = engine_.epoch(), .stamp = message.heartbeat()});
  }
}

absl::Status AgentService::ServeAgent(Context& context, Stream& stream, std::string& node) {
  const Origin origin = listener_.OriginOf(context);
  if (!origin.host.empty()) node = origin.host;
  if (origin.remote) {
    WEFT_RETURN_IF_ERROR(RequireHost(origin));
  } else if (!origin.user || !IsPrivileged(origin.user->uid)) {
    return Denied("only root and the controller's own user may attach an agent");
  }
  const auto opened = services_.outboxes.Open([&context] { context.TryCancel(); });
  const AgentId agent = opened.first;
  Outbox& outbox = *opened.second;
  const absl::Cleanup leave = [this, agent, &outbox] {
    outbox.Detach();
    services_.outboxes.Remove(agent);
    engine_.Post([agent](Core& core) { core.DisconnectAgent(agent); });
  };
  // The agent sends its hello only after this, so a later hello always has a higher AgentId.
  stream.SendInitialMetadata();
  agent::AgentMessage message;
  if (!stream.Read(&message) || !message.has_hello())
    return Invalid("an agent's first message must be its hello");
  const auto hello = Decode<Hello>(message.hello());

  if (origin.remote && hello.node != origin.host)
    return Denied(origin.host, " may attach only for itself");
  node = hello.node.empty() ? "all nodes" : hello.node;
  WEFT_RETURN_IF_ERROR(engine_.Call([&](Core& core) {
    // The connection may have been closed, or the host revoked, while this call was queued.
    if (outbox.IsClosed()) return absl::CancelledError();
    if (origin.remote)
      WEFT_RETURN_IF_ERROR(CheckEnrolled(core.live(), origin.host, origin.enrolment));
    return core.ConnectAgent(agent, hello);
  }));
  spdlog::info("the agent for {} is attached, with {} steps", node, hello.steps.size());

  const std::jthread reader([&] {
    const auto take_vitals = [&] {
      if (message.has_vitals())
        services_.vitals.Set(hello.node, agent, Decode<NodeVitals>(message.vitals()));
    };
    for (take_vitals(); stream.Read(&message); take_vitals()) HandleMessage(agent, message, outbox);
    services_.vitals.NoteGone(hello.node, agent);
    outbox.Close();
  });
  absl::Status status = SendOrders(agent, opened.second, stream);
  context.TryCancel();
  return status;
}

grpc::Status AgentService::Attach(Context* context, Stream* stream) {
  std::string node = "an unknown host at " + context->peer();
  const absl::Status status = ServeAgent(*context, *stream, node);
  spdlog::log(status.ok() ? spdlog::level::info : spdlog::level::warn,
              "the agent for {} is gone{}{}", node, status.message().empty() ? "" : ": ",
              std::string(status.message()));
  return ToGrpc(status);
}

absl::Status AgentService::AdmitHost(const agent::JoinRequest& request, agent::Certificate& reply) {
  if (services_.authority == nullptr) return Denied("the cluster has no authority");
  WEFT_ASSIGN_OR_RETURN(const agent::TokenClaims claims,
                        services_.authority->CheckToken(request.token(), request.name(), Now()));
  const auto live = engine_.snapshot();
  const std::string enrolment = EnrolmentOf(request.public_key());
  WEFT_ASSIGN_OR_RETURN(
      const std::string pem,
      services_.authority->CertifyHost(request.name(), enrolment, request.public_key(),
                                       live->cluster().settings.hosts.certificate_lifetime));
  const bool is_reusable = !claims.reusable_id().empty();
  WEFT_RETURN_IF_ERROR(engine_.Call([&](Core& core) {
    absl::Status status = is_reusable
                              ? core.EnrolNode(request.name(), enrolment, claims.reusable_id())
                              : core.EnrolHost(request.name(), enrolment, claims.sequence());
    if (status.ok())
      core.Audit({.owner = {.user = "weft join"}, .host = request.name()},
                 {"Add Hosts", request.name(), is_reusable ? "with a reusable token" : ""});
    return status;
  }));
  spdlog::info("{} has joined{}", request.name(),
               claims.reusable_id().empty() ? "" : " with a reusable token");
  reply.set_pem(pem);
  if (const std::optional<NodeIndex> index = live->layout->FindNode(request.name()))
    reply.set_port(live->cluster().nodes[*index].port);
  *reply.mutable_config() = Encode(*live->cluster().host_text);
  return absl::OkStatus();
}

grpc::Status AgentService::Join(Context* /*context*/, const agent::JoinRequest* request,
                                agent::Certificate* reply) {
  return ToGrpc(AdmitHost(*request, *reply));
}

grpc::Status AgentService::Renew(Context* context, const agent::JoinRequest* request,
                                 agent::Certificate* reply) {
  const Origin origin = listener_.OriginOf(*context);
  if (const absl::Status status = RequireHost(origin); !status.ok()) return ToGrpc(status);
  return ToGrpc(Assign(services_.authority->CertifyHost(
                           origin.host, origin.enrolment, request->public_key(),
                           engine_.snapshot()->cluster().settings.hosts.certificate_lifetime),
                       *reply->mutable_pem()));
}

grpc::Status AgentService::Vouch(Context* context, const agent::Voucher* request,
                                 v1::Empty* /*reply*/) {
  const auto live = engine_.snapshot();
  absl::Status status = RequireHost(listener_.OriginOf(*context));
  status.Update(CheckEnrolled(*live, request->host(), request->enrolment()));
  const Uid uid(request->uid());
  const TrustLevel trust = TrustLevelOf(*live, request->host(), uid, IsPrivileged(uid));
  if (trust == TrustLevel::kNone ||
      (request->as_administrator() && trust != TrustLevel::kAdministrator))
    status.Update(Denied(Printable(request->host()), " does not speak for user ", uid.value()));
  return ToGrpc(status);
}

grpc::Status AgentService::Locate(Context* context, const v1::Name* request,
                                  agent::NodeAddress* reply) {
  if (const absl::Status status = RequireHost(listener_.OriginOf(*context)); !status.ok())
    return ToGrpc(status);
  const auto live = engine_.snapshot();
  const std::optional<NodeIndex> index = live->layout->FindNode(request->name());
  if (!index) return ToGrpc(absl::NotFoundError("there is no node " + Quoted(request->name())));
  const Node& node = live->cluster().nodes[*index];
  reply->set_address(node.address.empty() ? node.name : node.address);
  reply->set_port(node.port > 0 ? node.port : live->cluster().settings.hosts.agent_port);
  return grpc::Status::OK;
}

grpc::Status AgentService::ReportStandby(Context* context, const v1::StandbyReport* request,
                                         v1::Empty* /*reply*/) {
  if (!listener_.OriginOf(*context).is_controller)
    return ToGrpc(Denied("only a controller may stand by"));
  services_.standbys.NoteReport(*request);
  return grpc::Status::OK;
}

grpc::Status AgentService::Copy(Context* context, const v1::Empty* /*request*/,
                                grpc::ServerWriter<v1::Chunk>* writer) {
  return ToGrpc(listener_.OriginOf(*context).is_controller
                    ? SendDatabase(services_.archive, *writer)
                    : Denied("only a controller may copy the state"));
}

}  // namespace weft
