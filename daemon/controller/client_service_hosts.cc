// The part of ClientService that looks after the cluster's hosts and its database.
#include "base/hostlist.h"
#include "codec/cluster.h"
#include "daemon/controller/client_service.h"
#include "os/process.h"
#include "policy/access.h"

namespace weft {

grpc::Status ClientService::ListHosts(Context* context, const v1::Empty* /*request*/,
                                      v1::Hosts* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "list the hosts"));
    *reply = Encode(*engine_.snapshot()->hosts);
    return absl::OkStatus();
  });
}

grpc::Status ClientService::MakeToken(Context* context, const v1::TokenRequest* request,
                                      v1::Name* reply) {
  return Serve(context, Needs::kRoot, [&](const Caller&) {
    constexpr Duration kLongest = std::chrono::days(1);
    const auto live = engine_.snapshot();
    const HostSettings& hosts = live->cluster().settings.hosts;
    if (services_.authority == nullptr)
      return Refused("the cluster has no authority: run `weft init`, and restart weftctld");
    if (hosts.controllers.empty())
      return Refused("slurm.conf has no SlurmctldHost for hosts to call");
    if (request->lifetime() <= 0 || request->lifetime() > kLongest.count())
      return Invalid("a token of ", request->lifetime(), " seconds is not between 1 and ",
                     kLongest.count());
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(request->hosts()));
    if (names.empty()) return Invalid("no host is named");
    agent::TokenClaims claims;
    claims.set_hosts(FoldHostList(names));
    claims.set_expires(UnixSeconds(Now()) + request->lifetime());
    claims.set_sequence(live->sequence);
    reply->set_name(services_.authority->MakeToken(claims, hosts));
    return absl::OkStatus();
  });
}

grpc::Status ClientService::RevokeHosts(Context* context, const v1::Name* request,
                                        v1::Empty* /*reply*/) {
  return Serve(context, Needs::kRoot, [&](const Caller& caller) {
    return engine_.Call(caller, [&](Core& core) { return core.RevokeHosts(request->name()); });
  });
}

grpc::Status ClientService::Backup(Context* context, const v1::Empty* /*request*/,
                                   grpc::ServerWriter<v1::Chunk>* writer) {
  return Serve(context, Needs::kRoot,
               [&](const Caller&) { return SendDatabase(services_.archive, *writer); });
}

}  // namespace weft
