// Joins the spool, the run table and the stream to the controller.
#pragma once

#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "daemon/agent/spool.h"
#include "daemon/agent/uplink.h"
#include "node/run_table.h"
#include "weft/v1/agent.grpc.pb.h"

namespace weft {

// One thread reads orders, another watches shepherds, and more keep time. A mutex lets one of them
// act at a time.
class Agent {
 public:
  // An empty `node` stands in for every node.
  Agent(Spool& spool, Uplink& uplink, std::string node);

  // Returns on one of `signals`, leaving the jobs running.
  void Run(const sigset_t& signals);

 private:
  using Stream = grpc::ClientReaderWriter<v1::AgentMessage, v1::Order>;

  void KeepConnected();
  absl::Status Converse();
  void Obey(Order order);
  void SetUp(const NodeSetup& setup);
  void WatchShepherds(const sigset_t& signals);
  // Until the agent stops. The period is read with the mutex held, and the chore is done without.
  void Repeat(absl::FunctionRef<Duration()> period, absl::FunctionRef<void()> chore);
  void SendHeartbeat();
  void SampleGpus();

  // These need the mutex.
  void Greet();
  void Perform(Duties duties);
  void Send(const v1::AgentMessage& message);

  Spool& spool_;
  Uplink& uplink_;
  std::string node_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  RunTable runs_;
  std::map<RunId, Idleness> told_;  // On this connection.
  std::vector<std::string> gaps_;   // As last logged.
  // Null between connections.
  grpc::ClientContext* context_ = nullptr;
  Stream* stream_ = nullptr;
};

}  // namespace weft
