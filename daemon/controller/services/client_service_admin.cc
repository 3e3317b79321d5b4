// The methods of ClientService that change accounts, reservations, nodes and the configuration.
#include "absl/strings/match.h"
#include "codec/controller.h"
#include "core/nodes/node_control.h"
#include "daemon/controller/services/client_service.h"
#include "policy/access.h"

namespace weft {
namespace {

absl::Status HandleEditReservation(const ClientCall& call, const v1::ReservationEdit& request,
                                   v1::Name& reply) {
  const auto edit = Decode<ReservationEdit>(request);
  const auto apply = [&](Core& core) {
    absl::StatusOr<std::string> name = core.EditReservation(call.caller, edit);
    if (name.ok())
      core.Audit(call.caller, AuditedChangeOf(ReservationEdit{edit.kind, *name, edit.settings}));
    return name;
  };
  return Assign(call.Commit(apply), *reply.mutable_name());
}

absl::Status HandleEditLease(const ClientCall& call, const v1::LeaseEdit& request,
                             v1::Empty& /*reply*/) {
  const auto edit = Decode<LeaseEdit>(request);
  return call.CommitAudited(AuditedChangeOf(edit),
                            [&](Core& core) { return core.EditLease(call.caller, edit); });
}

absl::Status HandleEditAccounts(const ClientCall& call, const v1::AccountEdit& request,
                                v1::Empty& /*reply*/) {
  const auto edit = Decode<AccountEdit>(request);
  const std::scoped_lock turn(call.services.account_edits);
  // The edit is planned on a snapshot. If the account tree changes before the core applies the
  // plan, as by a user's first job or a reconfiguration, the edit is planned again.
  while (!call.IsCancelled()) {
    WEFT_ASSIGN_OR_RETURN(AccountChange change,
                          PlanAccountChange(*call.engine.snapshot(), call.caller, edit));
    const std::vector<AuditedChange> audited = AuditedChangesOf(edit);
    absl::Status status = call.Commit([&](Core& core) {
      WEFT_RETURN_IF_ERROR(core.EditAccounts(std::move(change)));
      for (const AuditedChange& each : audited) core.Audit(call.caller, each);
      return absl::OkStatus();
    });
    if (!absl::IsAborted(status)) return status;
  }
  return absl::CancelledError();
}

absl::Status HandleUpdateNodes(const ClientCall& call, const v1::NodeUpdate& request,
                               v1::Empty& /*reply*/) {
  const auto update = Decode<NodeUpdate>(request);
  const auto snapshot = call.engine.snapshot();
  WEFT_ASSIGN_OR_RETURN(const std::vector<NodeIndex> nodes,
                        CheckNodeUpdate(*snapshot, call.caller, update));
  bool is_audited = false;
  const auto set_each = [&](const std::string& state) {
    absl::Status status;
    NodeUpdate part = update;
    part.state = state;
    size_t next = 0;
    const auto set_next = [&](Core& core) {
      part.nodes = snapshot->cluster().nodes[nodes[next]].name;
      const absl::Status updated = core.UpdateNodes(call.caller, part);
      if (updated.ok() && !std::exchange(is_audited, true))
        core.Audit(call.caller, AuditedChangeOf(update));
      status.Update(updated);
      return ++next < nodes.size();
    };
    size_t committed = 0;
    const absl::Status stored = call.engine.CallInSlices(call.caller, set_next, committed);
    return stored.ok() ? status : AfterPartialCommit(stored, committed, "node");
  };
  // The nodes may be set down in several batches. All are drained first, so that no job starts on
  // one of them in between.
  if (nodes.size() > 1 && absl::EqualsIgnoreCase(update.state, "DOWN"))
    WEFT_RETURN_IF_ERROR(set_each("DRAIN"));
  return set_each(update.state);
}

absl::Status HandleEditNodes(const ClientCall& call, const v1::NodeEdit& request,
                             v1::Notices& reply) {
  WEFT_ASSIGN_OR_RETURN(const auto lines, call.services.configurator.EditNodes(
                                              call.engine, call.caller, Decode<NodeEdit>(request)));
  codec::Put(lines, *reply.mutable_lines());
  return absl::OkStatus();
}

absl::Status HandleEditLicense(const ClientCall& call, const v1::ResourceCount& request,
                               v1::Empty& /*reply*/) {
  return call.services.configurator.EditLicense(call.engine, call.caller,
                                                Decode<ResourceCount>(request));
}

absl::Status HandleEditSuspendExclusion(const ClientCall& call, const v1::Setting& request,
                                        v1::Empty& /*reply*/) {
  return call.services.configurator.EditSuspendExclusion(call.engine, call.caller,
                                                         Decode<Setting>(request));
}
absl::Status HandleRebootNodes(const ClientCall& call, const v1::RebootRequest& request,
                               v1::Empty& /*reply*/) {
  const auto reboot = Decode<RebootRequest>(request);
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "reboot a node"));
  const auto snapshot = call.engine.snapshot();
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", snapshot->cluster().ResolveNodes(reboot.nodes)));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  absl::Status status;
  RebootRequest part = reboot;
  size_t next = 0;
  const auto reboot_next = [&](Core& core) {
    part.nodes = snapshot->cluster().nodes[nodes[next]].name;
    status = core.RebootNodes(call.caller, part);
    if (status.ok() && next == 0) core.Audit(call.caller, AuditedChangeOf(reboot));
    return status.ok() && ++next < nodes.size();
  };
  size_t committed = 0;
  const absl::Status stored = call.engine.CallInSlices(call.caller, reboot_next, committed);
  return stored.ok() ? status : AfterPartialCommit(stored, committed, "node");
}

absl::Status HandleSetTrigger(const ClientCall& call, const v1::Trigger& request,
                              v1::Empty& /*reply*/) {
  const auto trigger = Decode<Trigger>(request);
  const std::vector<ControllerSighting> controllers = call.services.SightControllers();
  return call.CommitAudited(AuditedChangeOf(trigger), [&](Core& core) {
    return core.SetTrigger(call.caller, trigger, controllers);
  });
}

absl::Status HandleClearTriggers(const ClientCall& call, const v1::TriggerFilter& request,
                                 v1::Empty& /*reply*/) {
  const auto filter = Decode<TriggerFilter>(request);
  return call.CommitAudited(AuditedChangeOf(filter),
                            [&](Core& core) { return core.ClearTriggers(filter); });
}

absl::Status HandleListTriggers(const ClientCall& call, const v1::TriggerFilter& request,
                                v1::Triggers& reply) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "list the triggers"));
  const auto filter = Decode<TriggerFilter>(request);
  Triggers triggers = *call.engine.snapshot()->triggers;
  std::erase_if(triggers.all, [&filter](const Trigger& each) { return !filter.Matches(each); });
  reply = Encode(triggers);
  return absl::OkStatus();
}

absl::Status HandleEditPartition(const ClientCall& call, const v1::PartitionEdit& request,
                                 v1::Empty& /*reply*/) {
  const auto edit = Decode<PartitionEdit>(request);
  return call.CommitAudited(AuditedChangeOf(edit),
                            [&](Core& core) { return core.EditPartition(call.caller, edit); });
}

absl::Status HandleReconfigure(const ClientCall& call, const v1::Empty& /*request*/,
                               v1::Notices& reply) {
  WEFT_ASSIGN_OR_RETURN(const auto lines,
                        call.services.configurator.Apply(call.engine, call.caller));
  call.services.users.Expire();
  codec::Put(lines, *reply.mutable_lines());
  return absl::OkStatus();
}

absl::Status HandlePreviewConfig(const ClientCall& call, const v1::ConfigText& request,
                                 v1::Notices& reply) {
  WEFT_ASSIGN_OR_RETURN(
      const auto lines,
      Configurator::Preview(*call.engine.snapshot(), call.caller, Decode<ConfigText>(request)));
  codec::Put(lines, *reply.mutable_lines());
  return absl::OkStatus();
}

}  // namespace

void ClientService::AddAdminMethods() {
  Add(methods::kEditReservation, Needs::kUser, HandleEditReservation);
  Add(methods::kEditLease, Needs::kUser, HandleEditLease);
  Add(methods::kEditAccounts, Needs::kUser, HandleEditAccounts);
  Add(methods::kUpdateNodes, Needs::kUserOrNodeRoot, HandleUpdateNodes);
  Add(methods::kEditNodes, Needs::kUser, HandleEditNodes);
  Add(methods::kEditLicense, Needs::kUser, HandleEditLicense);
  Add(methods::kEditSuspendExclusion, Needs::kUser, HandleEditSuspendExclusion);
  Add(methods::kRebootNodes, Needs::kUser, HandleRebootNodes);
  Add(methods::kSetTrigger, Needs::kRoot, HandleSetTrigger);
  Add(methods::kClearTriggers, Needs::kRoot, HandleClearTriggers);
  Add(methods::kListTriggers, Needs::kUser, HandleListTriggers);
  Add(methods::kEditPartition, Needs::kUser, HandleEditPartition);
  Add(methods::kReconfigure, Needs::kUser, HandleReconfigure);
  Add(methods::kPreviewConfig, Needs::kUser, HandlePreviewConfig);
}

}  // namespace weft
