#include "daemon/controller/client_service.h"

#include "absl/cleanup/cleanup.h"
#include "daemon/controller/callers.h"
#include "os/process.h"
#include "policy/access.h"
#include "rpc/channel.h"

namespace weft {

ClientService::ClientService(Listener& listener, ServiceContext& services)
    : listener_(listener), services_(services) {
  AddJobMethods();
  AddQueryMethods();
  AddAdminMethods();
  AddHostMethods();
}

grpc::Status ClientService::Serve(const grpc::ServerContext& context, Needs needs, int weight,
                                  absl::FunctionRef<absl::Status(const ClientCall&)> handler) {
  const auto serve = [&] {
    const Origin origin = listener_.OriginOf(context);
    WEFT_ASSIGN_OR_RETURN(Caller caller,
                          Identify(*services_.engine.snapshot(), origin, services_.users));
    caller.host = origin.remote ? origin.host : services_.name;
    if (needs != Needs::kAnyone && origin.anonymous)
      return Denied("an anonymous call can only look");
    if (needs != Needs::kAnyone && caller.read_only &&
        (needs != Needs::kUserOrNodeRoot || caller.own_node.empty()))
      return Denied(origin.host, IsPrivileged(origin.user->uid)
                                     ? " is not among AdminHosts, so its root can only look"
                                     : " is not among LoginHosts, and you have no job there");
    if (needs == Needs::kRoot && (!caller.is_admin || caller.appointed))
      return Denied("only root and the controller's own user may do that");
    const ClientCall call{caller, context, origin.remote, services_, services_.engine};
    if (caller.is_admin) return handler(call);
    WEFT_ASSIGN_OR_RETURN(const auto delay, services_.throttle.Enter(
                                                origin.user->uid, Throttle::Clock::now(), weight));
    const absl::Cleanup leave = [&] { services_.throttle.Leave(origin.user->uid); };
    if (delay > Throttle::Clock::duration() &&
        WaitUntil(std::chrono::ceil<std::chrono::milliseconds>(delay),
                  [&context] { return context.IsCancelled(); }))
      return absl::CancelledError();
    return handler(call);
  };
  return ToGrpc(serve());
}

}  // namespace weft
