#include "daemon/agent/step_service.h"

#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "codec/job.h"
#include "link/frames.h"
#include "os/process.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {
namespace {

absl::Status UnknownCaller() {
  return absl::UnauthenticatedError("Access/permission denied: the caller is unknown");
}

}  // namespace

absl::Status StepService::Authorize(const Origin& origin, StepId step_id) {
  const absl::StatusOr<Uid> owner = spool_.FolderOf(step_id).Owner();
  if (!owner.ok()) return absl::NotFoundError("the step is not running");
  const Uid uid = origin.user->uid;
  if (uid != *owner && uid != Uid(0)) return Denied("the job belongs to another user");
  if (!origin.remote) return absl::OkStatus();
  // Only the controller knows whom that host may speak for, and whether it is revoked.
  WEFT_ASSIGN_OR_RETURN(const auto channel, uplink_.Attached());
  agent::Voucher voucher;
  voucher.set_host(origin.host);
  voucher.set_enrolment(origin.enrolment);
  voucher.set_uid(uid.value());
  voucher.set_as_administrator(uid != *owner);
  grpc::ClientContext context;
  v1::Empty nothing;
  return FromGrpc(v1::Agents::NewStub(channel)->Vouch(&context, voucher, &nothing));
}

bool StepService::IsElsewhere(const Origin& origin, const std::string& node) const {
  return !origin.remote && !uplink_.name().empty() && node != uplink_.name();
}

absl::Status StepService::ServeHere(const Origin& origin, grpc::ServerContext& context,
                                    Stream& stream, v1::StepFrame frame) {
  constexpr std::chrono::seconds kLongestLaunch(30);
  const auto step_id = Decode<StepId>(frame.run());
  if (step_id.kind != StepKind::kSrun) return Invalid("that is not a step");
  // srun may arrive before the controller's launch order does.
  absl::StatusOr<Fd> shepherd;
  WaitUntil(frame.value() == 0 ? kLongestLaunch : std::chrono::seconds(), [&] {
    shepherd = ConnectTo(spool_.FolderOf(step_id).DataPath());
    return shepherd.ok() || context.IsCancelled() ||
           spool_.FolderOf(step_id).ReadResult().has_value();
  });
  if (!shepherd.ok()) return absl::NotFoundError("the step is not running");
  // The shepherd takes no notice of a connection until something is written to it.
  WEFT_RETURN_IF_ERROR(Authorize(origin, step_id));
  const int socket = shepherd->get();
  WriteFrame(socket, frame).IgnoreError();
  const std::jthread downstream([&] {
    for (v1::StepFrame next; ReadFrame(socket, next) && stream.Write(next);) {
    }
    context.TryCancel();
  });
  while (stream.Read(&frame) && WriteFrame(socket, frame).ok()) {
  }
  // A broken stream from another host may be a network fault. If srun is really gone, that host's
  // agent sends a HANGUP.
  if (!closing_)
    WriteFrame(socket, Frame(origin.remote ? v1::StepFrame::CUT_OFF : v1::StepFrame::HANGUP))
        .IgnoreError();
  shutdown(socket, SHUT_RDWR);
  return absl::OkStatus();
}

absl::Status StepService::RelayToNode(const Peer& user, grpc::ServerContext& context,
                                      Stream& stream, v1::StepFrame frame) {
  WEFT_ASSIGN_OR_RETURN(const auto channel, uplink_.OpenToNode(frame.node()));
  grpc::ClientContext call;
  SpeakFor(user, call);
  const auto onward = v1::Steps::NewStub(channel)->Attach(&call);
  onward->Write(frame);
  std::atomic<bool> cut = false;
  std::jthread upstream([&] {
    while (stream.Read(&frame) && onward->Write(frame)) {
    }
    if (closing_ || cut) return call.TryCancel();
    onward->WriteLast(Frame(v1::StepFrame::HANGUP), {});
  });
  bool heard = false;
  for (v1::StepFrame next; onward->Read(&next); heard = true) stream.Write(next);
  cut = true;
  absl::Status status = FromGrpc(onward->Finish());
  // The upstream thread's read ends only when the call is cancelled, and srun then cannot see the
  // status. So a refusal is sent as a frame first.
  if (!heard && !status.ok() && !absl::IsUnavailable(status) && !absl::IsCancelled(status))
    stream.Write(Frame(v1::StepFrame::REFUSED, 0, std::string(status.message())));
  context.TryCancel();
  return status;
}

grpc::Status StepService::Attach(grpc::ServerContext* context, Stream* stream) {
  const Origin origin = listener_.OriginOf(*context);
  if (!origin.user) return ToGrpc(UnknownCaller());
  v1::StepFrame frame;
  if (!stream->Read(&frame) || frame.kind() != v1::StepFrame::OPEN)
    return ToGrpc(Invalid("the first frame must be an OPEN"));
  return ToGrpc(IsElsewhere(origin, frame.node())
                    ? RelayToNode(*origin.user, *context, *stream, frame)
                    : ServeHere(origin, *context, *stream, frame));
}

absl::Status StepService::MeasureAt(const Origin& origin, const v1::MeasureRequest& request,
                                    v1::Usage& usage) {
  if (!origin.user) return UnknownCaller();
  if (IsElsewhere(origin, request.node())) {
    WEFT_ASSIGN_OR_RETURN(const auto channel, uplink_.OpenToNode(request.node()));
    grpc::ClientContext call;
    SpeakFor(*origin.user, call);
    return FromGrpc(v1::Steps::NewStub(channel)->Measure(&call, request, &usage));
  }
  const auto step_id = Decode<StepId>(request.run());
  WEFT_RETURN_IF_ERROR(Authorize(origin, step_id));
  if (Hierarchies(spool_.cgroups()).empty())
    return Refused("this node has no cgroups to measure with");
  for (const auto& [group, job] : FindCgroups(spool_.cgroups(), step_id, request.node())) {
    const auto [user, system] = group.CpuMicros().value_or(std::pair(0, 0));
    usage.set_memory_bytes(usage.memory_bytes() + group.CurrentMemory().value_or(0));
    std::optional<int64_t> peak = group.PeakMemory();
    if (!peak)
      peak = std::max(group.CurrentMemory().value_or(0),
                      ReadNumberFile(spool_.FolderOf(step_id).PeakPath()).value_or(0));
    usage.set_peak_memory_bytes(std::max(usage.peak_memory_bytes(), *peak));
    usage.set_user_cpu_micros(usage.user_cpu_micros() + user);
    usage.set_system_cpu_micros(usage.system_cpu_micros() + system);
  }
  return absl::OkStatus();
}

grpc::Status StepService::Measure(grpc::ServerContext* context, const v1::MeasureRequest* request,
                                  v1::Usage* reply) {
  return ToGrpc(MeasureAt(listener_.OriginOf(*context), *request, *reply));
}

}  // namespace weft
