#include "daemon/controller/client_service.h"

#include "absl/cleanup/cleanup.h"
#include "daemon/controller/callers.h"
#include "os/process.h"
#include "policy/access.h"
#include "rpc/channel.h"

namespace weft {

namespace {

// Whether a call of this method lasts for as long as some job or step takes.
bool WaitsForJobs(Text path) {
  return path == methods::kAttendJob.path || path == methods::kWaitJob.path ||
         path == methods::kWatchJobs.path || path == methods::kCreateStep.path;
}

}  // namespace

ClientService::ClientService(Listener& listener, ServiceContext& services)
    : listener_(listener), services_(services) {
  AddJobMethods();
  AddQueryMethods();
  AddAdminMethods();
  AddHostMethods();
  AddHistoryMethods();
  AddImportMethods();
  AddDiagnosticMethods();
}

grpc::Status ClientService::Serve(const grpc::ServerContext& context, const char* path, Needs needs,
                                  int weight,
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
    const auto run = [&] {
      return Statistics::OpenCall(services_.engine.statistics(), path, caller.owner,
                                  WaitsForJobs(path))
          .Finish(handler(call));
    };
    if (caller.is_admin) return run();
    WEFT_ASSIGN_OR_RETURN(const auto delay, services_.throttle.Enter(
                                                origin.user->uid, Throttle::Clock::now(), weight));
    const absl::Cleanup leave = [&] { services_.throttle.Leave(origin.user->uid); };
    if (delay > Throttle::Clock::duration() &&
        WaitUntil(std::chrono::ceil<std::chrono::milliseconds>(delay),
                  [&context] { return context.IsCancelled(); }))
      return absl::CancelledError();
    return run();
  };
  return ToGrpc(serve());
}

}  // namespace weft
