#include "cli/slurm/srun/host_stream.h"

#include "link/frames.h"
#include "os/process.h"
#include "rpc/channel.h"
#include "weft/v1/steps.grpc.pb.h"

namespace weft {

namespace {

// The socket of the node's own agent, or else of the agent that stands in for the node or relays
// calls to it.
std::string AgentSocketOf(const std::string& node) {
  std::string own = AgentSocketBeside(ConfigPath(), node);
  return Exists(own) ? own : AgentSocketBeside(ConfigPath(), "");
}

}  // namespace

HostStream::HostStream(std::string node, v1::RunId step_id)
    : node_(std::move(node)), socket_path_(AgentSocketOf(node_)), step_id_(std::move(step_id)) {}

absl::StatusOr<v1::Usage> MeasureStep(const std::string& node, const v1::RunId& step_id) {
  WEFT_ASSIGN_OR_RETURN(const auto channel, OpenChannel(AgentSocketOf(node)));
  v1::MeasureRequest request;
  *request.mutable_run() = step_id;
  request.set_node(node);
  grpc::ClientContext context;
  v1::Usage usage;
  WEFT_RETURN_IF_ERROR(FromGrpc(v1::Steps::NewStub(channel)->Measure(&context, request, &usage)));
  return usage;
}

void HostStream::Send(v1::StepFrame frame) {
  const std::scoped_lock lock(mutex_);
  const v1::StepFrame& numbered = link_.Send(std::move(frame));
  if (stream_ != nullptr) stream_->Write(numbered);
}

absl::Status HostStream::ReceiveOnOneConnection(
    absl::FunctionRef<void(const v1::StepFrame&)> handle) {
  WEFT_ASSIGN_OR_RETURN(const auto channel, OpenChannel(socket_path_));
  grpc::ClientContext context;
  const auto stream = v1::Steps::NewStub(channel)->Attach(&context);
  std::unique_lock lock(mutex_);
  v1::StepFrame frame = Frame(v1::StepFrame::OPEN, 0, "", link_.HasHeard() ? 1 : 0);
  *frame.mutable_run() = step_id_;
  frame.set_node(node_);
  stream->Write(frame);
  for (const v1::StepFrame& kept : link_.unacknowledged()) stream->Write(kept);
  stream_ = stream.get();
  lock.unlock();

  bool done = false;
  while (!done && stream->Read(&frame)) {
    lock.lock();
    const bool news = link_.Accept(frame);
    lock.unlock();
    if (news) handle(frame);
    done = frame.kind() == v1::StepFrame::DONE;
    const std::scoped_lock writing(mutex_);
    if (frame.number() != 0) stream->Write(link_.Acknowledgement());
  }
  lock.lock();
  stream_ = nullptr;
  lock.unlock();
  // After DONE, cancel the call rather than wait for the shepherd to clean up.
  if (done) context.TryCancel();
  const absl::Status status = FromGrpc(stream->Finish());
  if (done) return absl::OkStatus();
  if (frame.kind() == v1::StepFrame::REFUSED) return Refused(node_, ": ", frame.data());
  return status.ok() || absl::IsCancelled(status)
             ? absl::UnavailableError("the connection to the node was lost")
             : status;
}

absl::Status HostStream::Receive(absl::FunctionRef<void(const v1::StepFrame&)> handle) {
  absl::Status status;
  // `weft down` removes the socket; an agent that is only restarting does not.
  WaitUntil(kUnlimited, [&] {
    return !absl::IsUnavailable(status = ReceiveOnOneConnection(handle)) ||
           (!Exists(socket_path_) &&
            !WaitUntil(Duration(1), [this] { return Exists(socket_path_); }));
  });
  return status;
}

}  // namespace weft
