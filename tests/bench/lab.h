// A real controller for a benchmark to drive, and made-up agents for it.
#pragma once

#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

#include "absl/strings/str_format.h"
#include "codec/agent.h"
#include "codec/listing.h"
#include "os/file.h"
#include "os/process.h"
#include "os/program.h"
#include "rpc/channel.h"
#include "store/state_folder.h"
#include "tests/unit/support/temporary_directory.h"
#include "weft/agent/service.grpc.pb.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {

using Stub = v1::Controller::Stub;

inline void Check(bool holds, Text what) {
  if (!holds) throw std::runtime_error(std::string(what));
}
inline void Check(const absl::Status& status) { Check(status.ok(), status.message()); }
inline void Check(const grpc::Status& status) { Check(FromGrpc(status)); }

inline void Show(Text name, double value) {
  std::cout << absl::StrFormat("%-58s %10.2f\n", name, value) << std::flush;
}

class Lab {
 public:
  explicit Lab(
      uint32_t nodes,
      absl::FunctionRef<void(const StateFolder&)> prepare = [](const StateFolder&) {})
      : Lab(absl::StrCat("NodeName=n[1-", nodes,
                         "] CPUs=16\nPartitionName=p Nodes=ALL Default=YES\n"),
            prepare) {}
  Lab(const std::string& config, absl::FunctionRef<void(const StateFolder&)> prepare) {
    Check(WriteFile(Config(), "MaxArraySize=1000001\n" + config, 0644));
    const std::string state = folder_ / "state";
    Check(MakeDirectory(state, 0700));
    prepare(StateFolder(state));
    pid_ = SpawnDetached({Program("weftctld"), "--config", Config(), "--state", state}, {}, {})
               .value();
    Check(WaitUntil(Duration(60), [this] { return OpenChannel(SocketBeside(Config())).ok(); }),
          "the controller does not start");
  }
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;
  ~Lab() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  std::shared_ptr<grpc::Channel> Connect() const {
    return OpenChannel(SocketBeside(Config())).value();
  }

  std::string Run(std::vector<std::string> command) const {
    command.front() = Program(command.front());
    std::string output;
    Check(
        RunProgram({command, {"SLURM_CONF=" + Config(), "TZ=UTC"}}, [] { return false; }, output));
    return output;
  }

  static std::string Program(const std::string& name) {
    return ProgramDirectory() + "/../bin/" + name;
  }
  std::string PathOf(const std::string& name) const { return folder_ / name; }

 private:
  std::string Config() const { return PathOf("slurm.conf"); }

  TemporaryDirectory folder_;
  pid_t pid_ = 0;
};

// Ends each job as soon as it is launched; one named "long" runs until it is told to stop.
class FakeAgent {
 public:
  FakeAgent(const Lab& lab, const std::string& node, std::atomic<int64_t>& launches)
      : stub_(lab.Connect()), stream_(stub_.Attach(&context_)), thread_([this, node, &launches] {
          agent::AgentMessage message;
          *message.mutable_hello() = Encode(Hello{node, "boot"});
          stream_->Write(message);
          for (agent::Order order; stream_->Read(&order);) {
            // An extern step is no job of its own, and lasts until it is told to stop.
            const bool is_extern = Decode<StepId>(order.step_id()).kind == StepKind::kExtern;
            if (order.has_launch() && !is_extern) {
              ++launches;
              launches.notify_all();
            }
            if (order.has_launch() ? is_extern || order.launch().job().spec().name() == "long"
                                   : Decode<Order>(order).kind != OrderKind::kStop)
              continue;
            *message.mutable_report()->mutable_step_id() = order.step_id();
            stream_->Write(message);
          }
        }) {}
  FakeAgent(const FakeAgent&) = delete;
  FakeAgent& operator=(const FakeAgent&) = delete;
  ~FakeAgent() { context_.TryCancel(); }

 private:
  v1::Agents::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<agent::AgentMessage, agent::Order>> stream_;
  std::jthread thread_;
};

// As sbatch sends it: with a key, a script and 2 KB of environment.
inline v1::SubmitRequest Request(bool hold, const std::string& array = "") {
  static std::atomic<uint64_t> keys;
  v1::SubmitRequest request;
  *request.mutable_submission() =
      Encode(Submission{.spec = {.name = "job", .work_dir = "/"},
                        .request = {.time_limit = Duration(600)},
                        .array = array,
                        .hold = hold,
                        .idempotency_key = absl::StrFormat("%041x", ++keys)});
  *request.mutable_payload() = Encode(Payload{
      "#!/bin/sh\nexec ./work\n", {.variables = std::vector(40, "NAME=" + std::string(45, 'v'))}});
  return request;
}

inline uint32_t Submit(Stub& stub, const v1::SubmitRequest& request) {
  grpc::ClientContext context;
  v1::Receipt receipt;
  Check(stub.Submit(&context, request, &receipt));
  return receipt.id();
}

}  // namespace weft
