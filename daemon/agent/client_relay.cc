#include "daemon/agent/client_relay.h"

namespace weft {

grpc::Status ClientRelay::Pass(const Context& context,
                               absl::FunctionRef<grpc::Status(Stub&, grpc::ClientContext&)> call,
                               bool detached) {
  const absl::StatusOr<Peer> user = listener_.PeerOfCall(context);
  if (!user.ok()) return ToGrpc(user.status());
  const absl::StatusOr<std::shared_ptr<grpc::Channel>> channel = uplink_.Attached();
  if (!channel.ok()) return ToGrpc(channel.status());
  const auto onward = detached ? std::make_unique<grpc::ClientContext>()
                               : grpc::ClientContext::FromServerContext(context);
  SpeakFor(*user, *onward);
  if (IsAnonymous(context)) MakeAnonymous(*onward);
  Stub stub(*channel);
  return call(stub, *onward);
}

// The controller cannot tell a client's death from a broken network, so it is told.
grpc::Status ClientRelay::AttendJob(Context* context, const v1::Attendance* request,
                                    v1::Empty* reply) {
  v1::Attendance attendance = *request;
  const auto attend = [&](Stub& stub, grpc::ClientContext& call) {
    return stub.AttendJob(&call, attendance, reply);
  };
  grpc::Status status = Pass(*context, attend);
  if (!context->IsCancelled() || closing_) return status;
  attendance.set_hung_up(true);
  return Pass(*context, attend, /*detached=*/true);
}

}  // namespace weft
