#include "daemon/agent/step_service.h"

#include <sys/socket.h>

#include "codec/job.h"
#include "link/frames.h"
#include "os/process.h"
#include "rpc/channel.h"

namespace weft {

absl::Status StepService::Authorize(const grpc::ServerContext& context, RunId run) {
  WEFT_ASSIGN_OR_RETURN(const Peer peer, listener_.PeerOfCall(context));
  const absl::StatusOr<Uid> owner = spool_.FolderOf(run).Owner();
  if (!owner.ok()) return absl::NotFoundError("the step is not running");
  return peer.uid == *owner || peer.uid == Uid(0) ? absl::OkStatus()
                                                  : Denied("the job belongs to another user");
}

absl::Status StepService::Relay(grpc::ServerContext& context, Stream& stream) {
  constexpr std::chrono::seconds kLongestLaunch(30);
  v1::StepFrame frame;
  if (!stream.Read(&frame) || frame.kind() != v1::StepFrame::OPEN)
    return Invalid("the first frame must be an OPEN");
  const auto run = Decode<RunId>(frame.run());
  // srun may be here before the controller's order is.
  absl::StatusOr<Fd> shepherd;
  WaitUntil(frame.value() == 0 ? kLongestLaunch : std::chrono::seconds(), [&] {
    shepherd = ConnectTo(spool_.FolderOf(run).DataPath());
    return shepherd.ok() || context.IsCancelled() || spool_.FolderOf(run).ReadResult().has_value();
  });
  if (!shepherd.ok()) return absl::NotFoundError("the step is not running");
  // The shepherd takes no notice of a connection until something is written to it.
  WEFT_RETURN_IF_ERROR(Authorize(context, run));
  const int socket = shepherd->get();
  WriteFrame(socket, frame).IgnoreError();

  const std::jthread downstream([&] {
    for (v1::StepFrame next; ReadFrame(socket, next) && stream.Write(next);) {
    }
    context.TryCancel();
  });
  while (stream.Read(&frame) && WriteFrame(socket, frame).ok()) {
  }
  if (!closing_) WriteFrame(socket, Frame(v1::StepFrame::HANGUP)).IgnoreError();
  shutdown(socket, SHUT_RDWR);
  return absl::OkStatus();
}

grpc::Status StepService::Attach(grpc::ServerContext* context, Stream* stream) {
  return ToGrpc(Relay(*context, *stream));
}

grpc::Status StepService::Measure(grpc::ServerContext* context, const v1::RunId* request,
                                  v1::Usage* reply) {
  const auto run = Decode<RunId>(*request);
  if (const absl::Status status = Authorize(*context, run); !status.ok()) return ToGrpc(status);
  if (Hierarchies(spool_.cgroups()).empty())
    return ToGrpc(Refused("this node has no cgroups to measure with"));
  for (const auto& [group, job] : FindCgroups(spool_.cgroups(), run)) {
    const auto [user, system] = group.CpuMicros().value_or(std::pair(0, 0));
    reply->set_memory_bytes(reply->memory_bytes() + group.CurrentMemory().value_or(0));
    reply->set_peak_memory_bytes(
        std::max(reply->peak_memory_bytes(), group.PeakMemory().value_or(0)));
    reply->set_user_cpu_micros(reply->user_cpu_micros() + user);
    reply->set_system_cpu_micros(reply->system_cpu_micros() + system);
  }
  return grpc::Status::OK;
}

}  // namespace weft
