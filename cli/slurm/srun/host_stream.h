// srun's stream to the part of a step that runs on one host.
#pragma once

#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "link/link.h"

namespace grpc {
template <typename Out, typename In>
class ClientReaderWriter;
}  // namespace grpc

namespace weft {

absl::StatusOr<v1::Usage> MeasureStep(const std::string& node, const v1::RunId& step_id);

class HostStream {
 public:
  // `node` is any of the step's nodes on that host.
  HostStream(std::string node, v1::RunId step_id);

  // Thread-safe. The frame is kept until the shepherd acknowledges it.
  void Send(v1::StepFrame frame);
  // Calls `handle` for each frame once and in order, up to and including DONE. Reconnects for as
  // long as the agent may come back.
  absl::Status Receive(absl::FunctionRef<void(const v1::StepFrame&)> handle);

 private:
  absl::Status ReceiveOnOneConnection(absl::FunctionRef<void(const v1::StepFrame&)> handle);

  std::string node_;
  std::string socket_path_;
  v1::RunId step_id_;
  std::mutex mutex_;
  Link link_;
  // Null between connections.
  grpc::ClientReaderWriter<v1::StepFrame, v1::StepFrame>* stream_ = nullptr;
};

}  // namespace weft
