// The methods of ClientService that list, admit and revoke hosts, and back up the database.
#include "base/hostlist.h"
#include "codec/controller.h"
#include "daemon/controller/client_service.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {
namespace {

absl::Status HandleListHosts(const ClientCall& call, const v1::Empty& /*request*/,
                             v1::Hosts& reply) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "list the hosts"));
  reply = Encode(*call.engine.snapshot()->hosts);
  return absl::OkStatus();
}

absl::Status HandleMakeToken(const ClientCall& call, const v1::TokenRequest& request,
                             v1::Name& reply) {
  constexpr Duration kLongest = std::chrono::days(1);
  const auto live = call.engine.snapshot();
  const HostSettings& hosts = live->cluster().settings.hosts;
  if (call.services.authority == nullptr)
    return Refused("the cluster has no authority: run `weft init`, and restart weftctld");
  if (hosts.controllers.empty())
    return Refused("slurm.conf has no SlurmctldHost for hosts to call");
  if (request.lifetime() <= 0 || request.lifetime() > kLongest.count())
    return Invalid("a token of ", request.lifetime(), " seconds is not between 1 and ",
                   kLongest.count());
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(request.hosts()));
  if (names.empty()) return Invalid("no host is named");
  agent::TokenClaims claims;
  claims.set_hosts(FoldHostList(names));
  claims.set_expires(UnixSeconds(Now()) + request.lifetime());
  claims.set_sequence(live->sequence);
  reply.set_name(call.services.authority->MakeToken(claims, hosts));
  return absl::OkStatus();
}

absl::Status HandleRevokeHosts(const ClientCall& call, const v1::Name& request,
                               v1::Empty& /*reply*/) {
  return call.Commit([&](Core& core) { return core.RevokeHosts(request.name()); });
}

absl::Status HandleBackup(const ClientCall& call, const v1::Empty& /*request*/,
                          grpc::ServerWriter<v1::Chunk>& writer) {
  return SendDatabase(call.services.archive, writer);
}

}  // namespace

void ClientService::AddHostMethods() {
  Add(methods::kListHosts, Needs::kUser, HandleListHosts);
  Add(methods::kMakeToken, Needs::kRoot, HandleMakeToken);
  Add(methods::kRevokeHosts, Needs::kRoot, HandleRevokeHosts);
  Add(methods::kBackup, Needs::kRoot, HandleBackup);
}

}  // namespace weft
