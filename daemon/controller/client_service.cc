#include "daemon/controller/client_service.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "codec/controller.h"
#include "core/nodes/node_control.h"
#include "daemon/controller/callers.h"
#include "os/process.h"
#include "policy/access.h"
#include "rpc/channel.h"

namespace weft {

grpc::Status ClientService::Serve(const Context* context, Needs needs,
                                  absl::FunctionRef<absl::Status(const Caller&)> handler,
                                  int weight) {
  const auto serve = [&] {
    const Origin origin = listener_.OriginOf(*context);
    WEFT_ASSIGN_OR_RETURN(const Caller caller,
                          Identify(*engine_.snapshot(), origin, services_.users));
    if (needs != Needs::kAnyone && origin.anonymous)
      return Denied("an anonymous call can only look");
    if (needs != Needs::kAnyone && caller.only_asks &&
        (needs != Needs::kUserOrNodeRoot || caller.own_node.empty()))
      return Denied(origin.host, IsPrivileged(origin.user->uid)
                                     ? " is not among AdminHosts, so its root can only look"
                                     : " is not among LoginHosts, and you have no job there");
    if (needs == Needs::kRoot && (!caller.is_admin || caller.appointed))
      return Denied("only root and the controller's own user may do that");
    if (caller.is_admin) return handler(caller);
    WEFT_ASSIGN_OR_RETURN(const auto delay, services_.throttle.Enter(
                                                origin.user->uid, Throttle::Clock::now(), weight));
    const absl::Cleanup leave = [&] { services_.throttle.Leave(origin.user->uid); };
    if (delay > Throttle::Clock::duration() &&
        WaitUntil(std::chrono::ceil<std::chrono::milliseconds>(delay),
                  [context] { return context->IsCancelled(); }))
      return absl::CancelledError();
    return handler(caller);
  };
  return ToGrpc(serve());
}

grpc::Status ClientService::EditReservation(Context* context, const v1::ReservationEdit* request,
                                            v1::Name* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return Assign(engine_.Call(caller,
                               [&](Core& core) {
                                 return core.EditReservation(caller,
                                                             Decode<ReservationEdit>(*request));
                               }),
                  *reply->mutable_name());
  });
}

grpc::Status ClientService::EditLease(Context* context, const v1::LeaseEdit* request,
                                      v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(
        caller, [&](Core& core) { return core.EditLease(caller, Decode<LeaseEdit>(*request)); });
  });
}

grpc::Status ClientService::EditAccounts(Context* context, const v1::AccountEdit* request,
                                         v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    const auto edit = Decode<AccountEdit>(*request);
    const std::scoped_lock turn(services_.account_edits);
    // It is planned again if a user's first job or a reconfiguration has changed the tree
    // meanwhile.
    while (!context->IsCancelled()) {
      WEFT_ASSIGN_OR_RETURN(AccountChange change,
                            PlanAccountChange(*engine_.snapshot(), caller, edit));
      absl::Status status =
          engine_.Call(caller, [&](Core& core) { return core.EditAccounts(std::move(change)); });
      if (!absl::IsAborted(status)) return status;
    }
    return absl::CancelledError();
  });
}

grpc::Status ClientService::UpdateNodes(Context* context, const v1::NodeUpdate* request,
                                        v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUserOrNodeRoot, [&](const Caller& caller) {
    const auto update = Decode<NodeUpdate>(*request);
    const auto snapshot = engine_.snapshot();
    WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                          CheckNodeUpdate(*snapshot, caller, update));
    const auto set_each = [&](const std::string& state) {
      absl::Status status;
      size_t next = 0;
      const auto set_next = [&](Core& core) {
        status.Update(core.UpdateNodes(
            caller, {snapshot->cluster().nodes[nodes[next]].name, state, update.reason}));
        return ++next < nodes.size();
      };
      size_t committed = 0;
      const absl::Status stored = engine_.CallInSlices(caller, set_next, committed);
      return stored.ok() ? status : AfterPartialCommit(stored, committed, "node");
    };
    // Otherwise a job could start on one of the later nodes, only to be stopped a moment after.
    if (nodes.size() > 1 && absl::EqualsIgnoreCase(update.state, "DOWN"))
      WEFT_RETURN_IF_ERROR(set_each("DRAIN"));
    return set_each(update.state);
  });
}

grpc::Status ClientService::EditPartition(Context* context, const v1::PartitionEdit* request,
                                          v1::Empty* /*reply*/) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    return engine_.Call(caller, [&](Core& core) {
      return core.EditPartition(caller, Decode<PartitionEdit>(*request));
    });
  });
}

grpc::Status ClientService::Reconfigure(Context* context, const v1::Empty* /*request*/,
                                        v1::Notices* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_ASSIGN_OR_RETURN(const auto lines, services_.configurator.Apply(engine_, caller));
    services_.users.Expire();
    codec::Put(lines, *reply->mutable_lines());
    return absl::OkStatus();
  });
}

grpc::Status ClientService::PreviewConfig(Context* context, const v1::ConfigText* request,
                                          v1::Notices* reply) {
  return Serve(context, Needs::kUser, [&](const Caller& caller) {
    WEFT_ASSIGN_OR_RETURN(const auto lines, Configurator::Preview(*engine_.snapshot(), caller,
                                                                  Decode<ConfigText>(*request)));
    codec::Put(lines, *reply->mutable_lines());
    return absl::OkStatus();
  });
}

}  // namespace weft
