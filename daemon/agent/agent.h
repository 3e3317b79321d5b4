// Joins the spool, the run table and the stream to the controller.
#pragma once

#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/agent/spool.h"
#include "node/run_table.h"
#include "weft/v1/agent.grpc.pb.h"

namespace weft {

// One thread reads orders and another watches shepherds. A mutex lets one of them act at a time.
class Agent {
 public:
  // An empty `node` stands in for every node.
  Agent(Spool& spool, std::string node, std::string socket_path);

  // Returns on one of `signals`, leaving the jobs running.
  void Run(const sigset_t& signals);

 private:
  using Stream = grpc::ClientReaderWriter<v1::AgentMessage, v1::Order>;

  void KeepConnected();
  absl::Status Converse();
  void WatchShepherds(const sigset_t& signals);
  // These need the mutex.
  void Greet();
  void Perform(Duties duties);

  Spool& spool_;
  std::string node_;
  std::string socket_path_;

  std::mutex mutex_;
  std::condition_variable stop_requested_;
  bool stopping_ = false;
  RunTable runs_;
  // Null between connections.
  grpc::ClientContext* context_ = nullptr;
  Stream* stream_ = nullptr;
};

}  // namespace weft
