#include "daemon/agent/agent.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <deque>
#include <thread>

#include "codec/agent.h"
#include "rpc/channel.h"

namespace weft {

Agent::Agent(Spool& spool, std::string node, std::string socket_path)
    : spool_(spool), node_(std::move(node)), socket_path_(std::move(socket_path)) {
  for (auto& [run, result] : spool_.Recover()) runs_.Adopt(run, std::move(result));
  spdlog::info("found {} runs in the spool", runs_.Known().size());
}

void Agent::Perform(Duties duties) {
  for (std::deque<Duties> queue = {std::move(duties)}; !queue.empty(); queue.pop_front()) {
    for (const Order& order : queue.front().orders) {
      if (order.kind == OrderKind::kForget) {
        spool_.Forget(order.run);
      } else if (order.kind != OrderKind::kLaunch) {
        spool_.Command(order);
      } else if (auto failure = spool_.Launch(order)) {
        queue.push_back(runs_.Ended(order.run, *std::move(failure)));
      }
    }
    for (const Report& report : queue.front().reports) {
      v1::AgentMessage message;
      *message.mutable_report() = Encode(report);
      // If this fails, the report follows the next hello.
      if (stream_ != nullptr) stream_->Write(message);
    }
  }
}

void Agent::Greet() {
  const std::string boot_id = ReadFile("/proc/sys/kernel/random/boot_id").value_or("unknown");
  v1::AgentMessage message;
  *message.mutable_hello() = Encode(Hello{node_, boot_id, runs_.Known(), spool_.Unenforced()});
  stream_->Write(message);
  Perform({.reports = runs_.Unacknowledged()});
}

absl::Status Agent::Converse() {
  WEFT_ASSIGN_OR_RETURN(const auto channel, OpenChannel(socket_path_));
  grpc::ClientContext context;
  const auto stub = v1::Agents::NewStub(channel);
  const std::unique_ptr<Stream> stream = stub->Attach(&context);
  std::unique_lock lock(mutex_);
  if (stopping_) context.TryCancel();
  context_ = &context;
  stream_ = stream.get();
  Greet();
  lock.unlock();

  for (v1::Order message; stream->Read(&message);) {
    auto order = Decode<Order>(message);
    const std::scoped_lock acting(mutex_);
    Perform(runs_.Accept(std::move(order)));
  }
  lock.lock();
  context_ = nullptr;
  stream_ = nullptr;
  lock.unlock();
  return FromGrpc(stream->Finish());
}

void Agent::KeepConnected() {
  using std::chrono::milliseconds;
  using std::chrono::steady_clock;
  constexpr milliseconds kShortest(5);
  constexpr milliseconds kLongest(500);
  milliseconds pause = kShortest;
  absl::Status last;
  while (true) {
    const auto began = steady_clock::now();
    const absl::Status status = Converse();
    pause = steady_clock::now() - began > kLongest
                ? kShortest
                : std::min(pause * 5 / 4 + milliseconds(1), kLongest);
    std::unique_lock lock(mutex_);
    if (stop_requested_.wait_for(lock, pause, [this] { return stopping_; })) return;
    if (std::exchange(last, status) != status)
      spdlog::warn("no controller; jobs go on, and so do attempts to connect: {}",
                   std::string(status.message()));
  }
}

void Agent::WatchShepherds(const sigset_t& signals) {
  constexpr int kReapMillis = 1000;  // A shepherd's pipe closes a moment before it can be reaped.
  const Fd stop(signalfd(-1, &signals, SFD_CLOEXEC));
  std::array<pollfd, 2> sources = {{{stop.get(), POLLIN, 0}, {spool_.ended_fd(), POLLIN, 0}}};
  while (sources[0].revents == 0) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    poll(sources.data(), sources.size(), reaped == 0 ? kReapMillis : -1);
    const std::scoped_lock lock(mutex_);
    for (Report& report : spool_.TakeEnded())
      Perform(runs_.Ended(report.run, std::move(report.result)));
  }
}

void Agent::Run(const sigset_t& signals) {
  const std::jthread connection([this] { KeepConnected(); });
  WatchShepherds(signals);
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  stop_requested_.notify_all();
  if (context_ != nullptr) context_->TryCancel();
}

}  // namespace weft
