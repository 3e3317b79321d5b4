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
#include "exec/owner_check.h"
#include "node/launch_queue.h"
#include "node/step_table.h"
#include "weft/agent/service.grpc.pb.h"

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
  using Stream = grpc::ClientReaderWriter<agent::AgentMessage, agent::Order>;

  void KeepConnected();
  absl::Status Converse();
  void Obey(Order order);
  void SetUp(const NodeSetup& setup);
  void WatchShepherds(const sigset_t& signals);
  // Until the agent stops. The period is read with the mutex held, and the chore is done without.
  void Repeat(absl::FunctionRef<Duration()> period, absl::FunctionRef<void()> chore);
  void SendHeartbeat();
  void SampleGpus();
  // Repeats the hardware check while it finds faults, or while the GPUs' driver does not answer.
  void CheckHardwareAgain();

  // These need the mutex.
  void Greet();
  // Carries out the duties, and the launches whose owners have been looked up meanwhile.
  void Perform(Duties duties);
  // Logs what is new in the survey, and says whether it differs from the last one.
  bool TakeRegistration(Registration registration);
  void Send(const agent::AgentMessage& message);

  Spool& spool_;
  Uplink& uplink_;
  std::string node_;

  UserCache users_;
  std::shared_ptr<const Fd> looked_up_;  // An eventfd, which is written when a look-up ends.
  OwnerCheck owners_;

  // Held for the whole of a hardware check, which may wait for a driver. Take it before `mutex_`.
  std::mutex checking_;
  bool lacks_driver_ = false;  // The node has GPUs, and NVML failed at the last check.

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  StepTable steps_;
  std::map<StepId, Idleness> told_;  // On this connection.
  LaunchQueue launches_;
  Registration registration_;  // The latest. To change it takes both mutexes.
  // Null between connections.
  grpc::ClientContext* context_ = nullptr;
  Stream* stream_ = nullptr;
};

}  // namespace weft
