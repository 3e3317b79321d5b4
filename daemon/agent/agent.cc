#include "daemon/agent/agent.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <deque>
#include <thread>

#include "absl/functional/bind_front.h"
#include "codec/agent.h"
#include "daemon/agent/gpu_watch.h"
#include "daemon/agent/registration.h"
#include "daemon/agent/sessions.h"
#include "daemon/agent/vitals.h"
#include "daemon/shutdown.h"
#include "os/process.h"
#include "rpc/channel.h"

namespace weft {
namespace {

constexpr Duration kHardwareCheckInterval(5);

bool HasGpus(const NodeSetup& setup) {
  return setup.node ? std::ranges::count(setup.node->gres, kGpu, &Gres::name) > 0
                    : !setup.device_files.empty();
}

bool MayShowFault(const Report& report) {
  return report.step_id.kind == StepKind::kHealthCheck ||
         (report.step_id.RunsAsUser() &&
          (report.result.exit_code != 0 || report.result.signal != 0));
}

}  // namespace

Agent::Agent(Spool& spool, Uplink& uplink, std::string node)
    : spool_(spool),
      uplink_(uplink),
      node_(std::move(node)),
      started_at_(Now()),
      looked_up_(std::make_shared<Fd>(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))),
      owners_(users_, [event = looked_up_] { eventfd_write(event->get(), 1); }),
      steps_(spool.ReadEpoch()) {
  TakeRegistration({.unenforced = FindUnenforced(spool.host())});
  std::set<StepId> running;
  for (auto& [step_id, result] : spool_.Recover()) {
    if (!result) running.insert(step_id);
    steps_.Adopt(step_id, std::move(result));
  }
  leases_.emplace(spool_.host(), uplink_, running);
  spdlog::info("found {} steps in the spool", steps_.Known().size());
}

// A message that is lost for lack of a connection is sent again after the next hello.
void Agent::Send(const agent::AgentMessage& message) {
  if (stream_ != nullptr) stream_->Write(message);
}

void Agent::CarryOut(AgentActions actions) {
  for (std::deque<AgentActions> queue = {std::move(actions)}; !queue.empty(); queue.pop_front()) {
    AgentActions ready;  // Its reports are for steps that ended without being started.
    const auto now = UserCache::Clock::now();
    for (const Report& report : queue.front().reports) leases_->Remove(report.step_id);
    for (Order& order : queue.front().orders) launches_.Add(std::move(order), now, ready);
    launches_.Advance(absl::bind_front(&OwnerCheck::OnNode, &owners_), ready);
    for (const Order& order : ready.orders) {
      if (order.kind == OrderKind::kForget) {
        spool_.Forget(order.step_id);
      } else if (order.kind != OrderKind::kLaunch) {
        spool_.Command(order);
      } else if (auto failure = spool_.Launch(order)) {
        ready.reports.push_back(*std::move(failure));
      }
    }
    for (Report& report : ready.reports)
      queue.push_back(steps_.Ended(report.step_id, std::move(report.result), report.remedy));
    for (const Report& report : queue.front().reports) {
      agent::AgentMessage message;
      *message.mutable_report() = Encode(report);
      Send(message);
    }
  }
  hardware_.SetBusy(spool_.RunsUserSteps());
}

// The lease is taken when the order arrives, since only an echo on the same connection may begin
// it.
void Agent::TakeLease(const Order& launch) {
  if (!launch.launch || launch.launch->resume_lease == Duration() ||
      launch.epoch < steps_.epoch() || steps_.Knows(launch.step_id))
    return;
  leases_->Add(launch.step_id, *launch.launch);
  SendHeartbeatNow();
  changed_.notify_all();
}

void Agent::KeepLeases() {
  std::unique_lock lock(mutex_);
  for (const StepId& step_id : leases_->TakeLapsedExternSteps())
    EndSessions(spool_.host(), step_id);
  const std::optional<Duration> length = leases_->ShortestLength();
  if (!length) return;
  // A controller that keeps the connection but does not answer would otherwise let the leases
  // lapse.
  if (context_ != nullptr && SinceBoot() - (*length / 3) > unanswered_since_) context_->TryCancel();
  lock.unlock();
  if (!uplink_.Attached().ok()) leases_->AskWitnesses();
}

void Agent::SendFault(const HardwareFault& fault) {
  agent::AgentMessage message;
  *message.mutable_fault() = Encode(fault);
  Send(message);
}

void Agent::ReportFault(HardwareFault fault) {
  spdlog::log(fault.kind.empty() ? spdlog::level::info : spdlog::level::err, "{}", fault.evidence);
  const std::scoped_lock lock(mutex_);
  fault.id = ++last_fault_id_;
  SendFault(fault);
  if (!fault.kind.empty()) faults_[fault.id] = std::move(fault);
}

void Agent::SendHello() {
  agent::AgentMessage message;
  *message.mutable_hello() = Encode(Hello{.node = node_,
                                          .boot_id = BootId(),
                                          .steps = steps_.Known(),
                                          .awaits_setup = true,
                                          .can_witness = !uplink_.name().empty()});
  *message.mutable_vitals() = Encode(ReadVitals(started_at_, spool_.host().machine));
  Send(message);
  sent_idleness_.clear();
  unanswered_since_ = kAnswered;
  if (leases_->ShortestLength()) SendHeartbeatNow();
  for (const auto& [id, fault] : faults_) SendFault(fault);
  CarryOut({.reports = steps_.Unacknowledged()});
}

void Agent::SetUp(const NodeSetup& setup) {
  if (const absl::Status status =
          setup.config ? uplink_.TakeConfig(*setup.config, setup.port) : absl::OkStatus();
      !status.ok())
    spdlog::error("cannot keep the configuration: {}", std::string(status.message()));
  users_.Expire();
  const std::scoped_lock checking(checking_);
  const std::optional<Machine>& machine = spool_.host().machine;
  const auto gpus =
      HasGpus(setup) ? DetectGpus(machine ? &*machine : nullptr) : std::vector<DetectedGpu>();
  lacks_driver_ = !gpus.ok();
  const std::scoped_lock lock(mutex_);
  TakeRegistration(spool_.SetUp(setup, gpus));
  NodeRules watched = setup.rules;
  watched.watches_gpus = watched.watches_gpus && setup.node && HasGpus(setup);
  watched.watches_infiniband = watched.watches_infiniband && spool_.host().machine;
  hardware_.SetUp(std::move(watched));
  hardware_.SetBusy(spool_.RunsUserSteps());
  agent::AgentMessage message;
  *message.mutable_registration() = Encode(registration_);
  Send(message);
  changed_.notify_all();
}

void Agent::CheckHardwareAgain() {
  const std::scoped_lock checking(checking_);
  if (registration_.faults.empty() && !lacks_driver_) return;
  // CPUs and memory may have come online too.
  std::optional<Machine> machine;
  if (!registration_.faults.empty()) Assign(DetectMachine(), machine).IgnoreError();
  const std::optional<Machine>& latest = machine ? machine : spool_.host().machine;
  const auto gpus = HasGpus(spool_.host().setup) ? DetectGpus(latest ? &*latest : nullptr)
                                                 : std::vector<DetectedGpu>();
  lacks_driver_ = !gpus.ok();
  const std::scoped_lock lock(mutex_);
  if (!TakeRegistration(spool_.CheckHardwareAgain(std::move(machine), gpus))) return;
  agent::AgentMessage message;
  *message.mutable_unasked_registration() = Encode(registration_);
  Send(message);
}

bool Agent::TakeRegistration(Registration registration) {
  const Registration last = std::exchange(registration_, std::move(registration));
  for (const std::string& fault : registration_.faults) {
    if (std::ranges::count(last.faults, fault) == 0) spdlog::error("{}", fault);
  }
  if (registration_.faults.empty() && !last.faults.empty())
    spdlog::info("the machine now matches its configuration");
  for (const std::string& limit : registration_.unenforced) {
    if (std::ranges::count(last.unenforced, limit) == 0) spdlog::warn("cannot enforce {}", limit);
  }
  return registration_.faults != last.faults || registration_.gpus != last.gpus ||
         registration_.unenforced != last.unenforced;
}

void Agent::HandleOrder(Order order) {
  std::unique_lock lock(mutex_);
  if (order.epoch > steps_.epoch()) spool_.SaveEpoch(order.epoch);
  if (order.kind == OrderKind::kLaunch) TakeLease(order);
  const bool is_for_step = order.IsForStep();
  AgentActions actions = steps_.Accept(std::move(order));
  if (actions.orders.empty() || is_for_step) return CarryOut(std::move(actions));
  const Order& accepted = actions.orders.front();
  if (accepted.kind == OrderKind::kForgetFault) {
    faults_.erase(accepted.stamp);
  } else if (accepted.kind == OrderKind::kShutDown) {
    ShutDownAsTold();
  } else if (accepted.kind == OrderKind::kRollCall) {
    agent::AgentMessage answer;
    answer.set_roll_call(accepted.stamp);
    Send(answer);
  } else if (accepted.kind == OrderKind::kEcho) {
    unanswered_since_ = kAnswered;
    lock.unlock();
    spool_.RenewLease(std::chrono::milliseconds(accepted.stamp));
    leases_->NoteEcho(std::chrono::milliseconds(accepted.stamp));
  } else if (accepted.setup) {
    lock.unlock();
    SetUp(*accepted.setup);
  }
}

absl::Status Agent::ServeOneConnection() {
  WEFT_ASSIGN_OR_RETURN(const auto channel, uplink_.Open());
  grpc::ClientContext context;
  const auto stub = v1::Agents::NewStub(channel);
  const std::unique_ptr<Stream> stream = stub->Attach(&context);
  std::unique_lock lock(mutex_);
  if (stopping_) context.TryCancel();
  context_ = &context;
  lock.unlock();
  stream->WaitForInitialMetadata();
  lock.lock();
  stream_ = stream.get();
  const std::chrono::milliseconds hello_sent_at = SinceBoot();
  SendHello();
  const uint64_t epoch = steps_.epoch();
  lock.unlock();

  absl::Status refusal;
  bool accepted = false;
  for (agent::Order message; refusal.ok() && stream->Read(&message);) {
    if (message.epoch() < epoch) {
      refusal = Refused(
          "the controller has epoch ", message.epoch(), ", and this node has served ", epoch,
          ": it is deposed, or it was started on an old copy of the state without `weft restore`");
      context.TryCancel();
      continue;
    }
    if (!std::exchange(accepted, true)) {
      spool_.RenewLease(hello_sent_at);
      uplink_.SetAttached(channel);
      spdlog::info("attached to the controller of epoch {}", message.epoch());
    }
    HandleOrder(Decode<Order>(message));
  }
  uplink_.SetAttached(nullptr);
  leases_->NoteDisconnection();

  lock.lock();
  context_ = nullptr;
  stream_ = nullptr;
  lock.unlock();
  refusal.Update(FromGrpc(stream->Finish()));
  return refusal;
}

void Agent::KeepConnected() {
  using std::chrono::milliseconds;
  using std::chrono::steady_clock;
  constexpr milliseconds kShortest(5);
  constexpr milliseconds kLongest(500);
  milliseconds pause = kShortest;
  absl::Status last;
  absl::Status before_last;
  while (true) {
    const auto began = steady_clock::now();
    absl::Status status = ServeOneConnection();
    if (absl::IsUnauthenticated(status)) status = uplink_.JoinAgain(status);
    pause = steady_clock::now() - began > kLongest
                ? kShortest
                : std::min(pause * 5 / 4 + milliseconds(1), kLongest);
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, pause, [this] { return stopping_; })) return;
    // Logs only a new kind of failure. With a standby controller, two kinds alternate.
    if (std::exchange(before_last, std::exchange(last, status)) != status && before_last != status)
      spdlog::warn("no controller; jobs keep running while the agent tries to connect: {}",
                   std::string(status.message()));
  }
}

void Agent::WatchShepherds(const sigset_t& signals) {
  // The loop also wakes without an event: to check on the shepherds, and to reap those whose pipes
  // closed a moment before they exited.
  constexpr int kPauseMillis = 1000;
  const Fd stop(signalfd(-1, &signals, SFD_CLOEXEC));
  std::array<pollfd, 3> sources = {
      {{stop.get(), POLLIN, 0}, {spool_.ended_fd(), POLLIN, 0}, {looked_up_->get(), POLLIN, 0}}};
  while (sources[0].revents == 0) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    poll(sources.data(), sources.size(), kPauseMillis);
    if (eventfd_t count = 0; sources[2].revents != 0) eventfd_read(looked_up_->get(), &count);
    std::unique_lock lock(mutex_);
    std::vector<Report> ended = spool_.TakeEnded();
    std::ranges::move(spool_.CheckShepherds(), std::back_inserter(ended));
    // The controller must hear of a fault before it hears of the failure that the fault has caused.
    if (std::ranges::any_of(ended, MayShowFault)) {
      lock.unlock();
      hardware_.Refresh();
      lock.lock();
    }
    for (Report& report : ended) CarryOut(steps_.Ended(report.step_id, std::move(report.result)));
    if (!launches_.empty()) CarryOut({});
  }
}

void Agent::Repeat(absl::FunctionRef<Duration()> period, absl::FunctionRef<void()> task) {
  std::unique_lock lock(mutex_);
  for (auto last = std::chrono::steady_clock::now(); !stopping_;) {
    if (changed_.wait_until(lock, last + std::max(period(), Duration(1))) !=
        std::cv_status::timeout)
      continue;
    last = std::chrono::steady_clock::now();
    lock.unlock();
    task();
    lock.lock();
  }
}

Duration Agent::HeartbeatPeriod() {
  return std::min(spool_.host().setup.heartbeat,
                  leases_->ShortestLength().value_or(kUnlimited) / 8);
}

void Agent::SendHeartbeatNow() {
  agent::AgentMessage message;
  message.set_heartbeat(SinceBoot().count());
  *message.mutable_vitals() = Encode(ReadVitals(started_at_, spool_.host().machine));
  unanswered_since_ = std::min(unanswered_since_, SinceBoot());
  Send(message);
}

void Agent::SendHeartbeat() {
  const std::scoped_lock lock(mutex_);
  SendHeartbeatNow();
}

void Agent::SampleGpus() {
  std::unique_lock lock(mutex_);
  if (spool_.GpuExternSteps().empty()) return;
  lock.unlock();
  const std::vector<GpuReading> readings = ReadGpus().value_or(std::vector<GpuReading>());
  lock.lock();
  const std::map<StepId, Idleness> before = std::exchange(sent_idleness_, {});
  for (const StepId& step_id : spool_.GpuExternSteps()) {
    const Idleness idleness = sent_idleness_[step_id] =
        GpuWatch(spool_.FolderOf(step_id)).Add(readings, spool_.host().setup.rules);
    if (before.contains(step_id) && before.at(step_id) == idleness) continue;
    agent::AgentMessage message;
    *message.mutable_idle_alert() = Encode(IdleAlert{step_id, idleness});
    Send(message);
  }
}

void Agent::Run(const sigset_t& signals) {
  const NodeSetup& setup = spool_.host().setup;
  const auto heartbeat = [&setup] { return setup.heartbeat; };
  const std::jthread heartbeats(
      [this] { Repeat([this] { return HeartbeatPeriod(); }, [this] { SendHeartbeat(); }); });
  const std::jthread lease_keeper([this] {
    Repeat(
        [this] {
          return leases_->ShortestLength() ? Duration(1) : Duration(std::chrono::hours(1));
        },
        [this] { KeepLeases(); });
  });
  const std::jthread sampler([&] {
    Repeat([&setup] { return setup.rules.gpu_sample_interval; }, [this] { SampleGpus(); });
  });
  const std::jthread checker(
      [this] { Repeat([] { return kHardwareCheckInterval; }, [this] { CheckHardwareAgain(); }); });
  const std::jthread renewer([&] {
    Repeat([&] { return std::min(heartbeat(), Duration(2)); },
           [this] {
             if (const absl::Status status = uplink_.RenewIfDue(); !status.ok())
               spdlog::warn("cannot renew the certificate: {}", std::string(status.message()));
           });
  });
  const std::jthread connection([this] { KeepConnected(); });
  WatchShepherds(signals);
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  if (context_ != nullptr) context_->TryCancel();
}

}  // namespace weft
