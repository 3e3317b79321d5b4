#include "daemon/controller/services/agent_service.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "codec/agent.h"
#include "core/nodes/trust.h"
#include "daemon/controller/services/agent_stream.h"
#include "daemon/controller/services/callers.h"
#include "os/process.h"
#include "rpc/channel.h"

namespace weft {

void AgentService::AwaitAgents() {
  const auto next = std::make_shared<AgentStream>(listener_, services_);
  RequestAttach(&next->context(), &next->stream(), listener_.arrivals(), listener_.arrivals(),
                CallQueue::Tag([this, next](bool has_come) {
                  if (!has_come) return;
                  AwaitAgents();
                  next->Begin();
                }));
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
  if (const absl::Status status = RequireHost(*engine_.snapshot(), origin); !status.ok())
    return ToGrpc(status);
  return ToGrpc(Assign(services_.authority->CertifyHost(
                           origin.host, origin.enrolment, request->public_key(),
                           engine_.snapshot()->cluster().settings.hosts.certificate_lifetime),
                       *reply->mutable_pem()));
}

grpc::Status AgentService::Vouch(Context* context, const agent::Voucher* request,
                                 v1::Empty* /*reply*/) {
  const auto live = engine_.snapshot();
  absl::Status status = RequireHost(*engine_.snapshot(), listener_.OriginOf(*context));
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
  if (const absl::Status status = RequireHost(*engine_.snapshot(), listener_.OriginOf(*context));
      !status.ok())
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
                                         v1::StandbyOrders* reply) {
  if (!listener_.OriginOf(*context).is_controller)
    return ToGrpc(Denied("only a controller may stand by"));
  *reply = services_.standbys.NoteReport(*request);
  return grpc::Status::OK;
}

grpc::Status AgentService::Copy(Context* context, const v1::Empty* /*request*/,
                                grpc::ServerWriter<v1::Chunk>* writer) {
  return ToGrpc(listener_.OriginOf(*context).is_controller
                    ? SendDatabase(services_.archive, *writer)
                    : Denied("only a controller may copy the state"));
}

}  // namespace weft
