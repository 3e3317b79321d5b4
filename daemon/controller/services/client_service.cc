#include "daemon/controller/services/client_service.h"

namespace weft {

ClientService::ClientService(Listener& listener, ServiceContext& services)
    : listener_(listener), services_(services) {
  AddJobMethods();
  AddQueryMethods();
  AddWaitingMethods();
  AddWatchMethod();
  AddAdminMethods();
  AddHostMethods();
  AddHistoryMethods();
  AddImportMethods();
  AddArchiveMethods();
  AddDiagnosticMethods();
}

void ClientService::AwaitCalls() {
  for (const Requester& requester : requesters_) AwaitCall(requester);
}

void ClientService::AwaitCall(const Requester& requester) {
  const auto call = std::make_shared<WaitingCall>(listener_.calls(), room_, services_);
  const auto method = std::make_shared<WaitingCall::Method>();
  call->WatchForCancellation();
  requester(*call, *method, CallQueue::Tag([this, &requester, call, method](bool has_come) {
    if (!has_come) return call->NoteNeverCalled();
    AwaitCall(requester);
    call->Begin(listener_.OriginOf(call->context()), std::move(*method));
  }));
}

grpc::Status ClientService::Serve(const grpc::ServerContext& context, const char* path, Needs needs,
                                  int weight,
                                  absl::FunctionRef<absl::Status(const ClientCall&)> handler) {
  CallAdmission admission(services_, [&context] { return context.IsCancelled(); });
  const absl::Status admitted = admission.Admit(listener_.OriginOf(context), path, needs, weight);
  return ToGrpc(admitted.ok() ? admission.Finish(handler(admission.call())) : admitted);
}

}  // namespace weft
