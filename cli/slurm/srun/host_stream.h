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

absl::StatusOr<v1::Usage> MeasureRun(const std::string& node, const v1::RunId& step_id);

class HostStream {
 public:
  // `node` is any of that host's.
  HostStream(std::string node, v1::RunId step_id);

  // From any thread. The frame is kept until it has arrived.
  void Send(v1::StepFrame frame);
  // Hands over each frame once and in order, up to and including DONE. It connects again for as
  // long as the agent may come back.
  absl::Status Receive(absl::FunctionRef<void(const v1::StepFrame&)> handle);

 private:
  absl::Status Converse(absl::FunctionRef<void(const v1::StepFrame&)> handle);

  std::string node_;
  std::string socket_path_;
  v1::RunId run_;
  std::mutex mutex_;
  Link link_;
  grpc::ClientReaderWriter<v1::StepFrame, v1::StepFrame>* stream_ =
      nullptr;  // Null between connections.
};

}  // namespace weft
