// Passes the calls of this host's users on to the controller, with the uid that the kernel reports
// for each caller.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "rpc/by_path.h"
#include "rpc/channel.h"
#include "rpc/listener.h"

namespace weft {

// Relays every method of weft.v1.Controller as unparsed bytes, and no other service. A relayed call
// carries the host's certificate, so a user who reached weft.v1.Agents could act as the host.
class ClientRelay final : public ServiceByPath {
 public:
  // Gives the channel to the controller, or an error that begins with kNotRelayed.
  using ChannelSource = std::function<absl::StatusOr<std::shared_ptr<grpc::Channel>>()>;

  // A standby controller gives its name, since its certificate has none.
  ClientRelay(Listener& listener, ChannelSource channel, std::string standby = "");

  // Call this before stopping the listener. Stopping cancels every call, which must not be reported
  // to the controller as clients hanging up.
  void Close() { closing_ = true; }

 private:
  using Bytes = grpc::ByteBuffer;
  using OnwardCall = absl::FunctionRef<grpc::Status(grpc::Channel&, grpc::ClientContext&)>;

  grpc::Status RelayUnary(const char* path, const grpc::ServerContext& incoming,
                          const Bytes& request, Bytes& reply);
  grpc::Status RelayStreaming(const char* path, const grpc::ServerContext& incoming,
                              const Bytes& request, grpc::ServerWriter<Bytes>& writer);
  void ReportHangUp(const grpc::ServerContext& incoming, Bytes attend_request);
  // Gives `onward` the identity of the user who made the incoming call, and then runs `call`.
  grpc::Status CallAsUser(const grpc::ServerContext& incoming, grpc::ClientContext& onward,
                          OnwardCall call);

  Listener& listener_;
  ChannelSource channel_;
  std::string standby_;
  std::atomic<bool> closing_ = false;
};

}  // namespace weft
