// Serves gRPC on a Unix socket or a port, and knows who is at the other end of each call.
#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>

#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "os/socket.h"
#include "rpc/acceptor.h"
#include "rpc/call_queue.h"
#include "rpc/origin.h"
#include "rpc/pacer.h"

namespace weft {

// gRPC's own listeners do not reveal a peer's uid, so connections are accepted here and handed to
// gRPC. gRPC keeps a descriptor open while any call on it is alive, so the descriptor's number
// identifies the peer.
class Listener {
 public:
  // A listener whose services have asynchronous methods needs threads for its queue.
  explicit Listener(int queue_threads = 0) : queue_threads_(queue_threads) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Stop(); }

  // Serves a listening Unix socket, including clients that connected before this call. `warn` is
  // called when descriptors run out.
  void Start(Fd socket, const std::vector<grpc::Service*>& services, Acceptor::Warn warn);
  // The alternative to Start, for a TCP port. A connection that has been dead for a few seconds is
  // dropped.
  absl::Status StartRemote(uint32_t port,
                           const std::shared_ptr<grpc::ServerCredentials>& credentials,
                           const std::vector<grpc::Service*>& services);
  // Cancels the calls in progress, and waits for their handlers.
  void Stop();

  absl::StatusOr<Peer> PeerOfCall(const grpc::ServerContext& context);
  Origin OriginOf(const grpc::ServerContext& context);

  // These three are for asynchronous methods, once the listener has started.
  CallQueue& calls() { return *calls_; }
  Pacer& pacer() { return *pacer_; }
  grpc::ServerCompletionQueue* arrivals() { return arrivals_; }

 private:
  void Build(grpc::ServerBuilder& builder, const std::vector<grpc::Service*>& services);
  void StartPacer();
  void AcceptAll(Acceptor acceptor);

  int queue_threads_;
  bool remote_ = false;
  Fd socket_;
  // It outlives `calls_`, because gRPC reads the server as the queue hands out its last requests.
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<CallQueue> calls_;
  grpc::ServerCompletionQueue* arrivals_ = nullptr;  // The queue of `calls_`.
  std::unique_ptr<Pacer> pacer_;
  std::thread acceptor_;
  std::mutex mutex_;
  absl::flat_hash_map<int, Peer> peers_;
};

}  // namespace weft
