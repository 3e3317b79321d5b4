#include "rpc/listener.h"

#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/socket.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "rpc/channel.h"

namespace weft {

void Listener::Start(Fd socket, const std::vector<grpc::Service*>& services) {
  constexpr int kIdleThreads = 8;
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kLargestRequestBytes);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kIdleThreads);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  for (grpc::Service* service : services) builder.RegisterService(service);
  server_ = builder.BuildAndStart();
  socket_ = std::move(socket);
  acceptor_ = std::thread([this] { AcceptAll(); });
}

void Listener::Stop() {
  if (!acceptor_.joinable()) return;
  shutdown(socket_.get(), SHUT_RDWR);
  acceptor_.join();
  server_->Shutdown(std::chrono::system_clock::now());
}

void Listener::AcceptAll() {
  while (true) {
    Fd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!connection) {
      if (errno == EINVAL) return;                                 // Stopped.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Out of descriptors, for now.
      continue;
    }
    const absl::StatusOr<Peer> peer = PeerOf(connection.get());
    if (!peer.ok()) continue;
    {
      const std::scoped_lock lock(mutex_);
      peers_[connection.get()] = *peer;
    }
    grpc::AddInsecureChannelFromFd(server_.get(), connection.Release());
  }
}

absl::StatusOr<Peer> Listener::PeerOfCall(const grpc::ServerContext& context) {
  const std::string name = context.peer();
  Text number = name;
  int fd = -1;
  const std::scoped_lock lock(mutex_);
  if (absl::ConsumePrefix(&number, "fd:") && absl::SimpleAtoi(number, &fd) && peers_.contains(fd))
    return peers_.at(fd);
  return absl::UnauthenticatedError("Access/permission denied: the caller is unknown");
}

}  // namespace weft
