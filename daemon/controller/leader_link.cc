#include "daemon/controller/leader_link.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/shutdown.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenToLeader(const StandbyContext& self,
                                                            const std::string& leader,
                                                            Duration patience) {
  const auto host = std::ranges::find(self.hosts.controllers, leader, &ControllerHost::name);
  if (host == self.hosts.controllers.end())
    return Refused(leader, " leads, and is no SlurmctldHost here");
  return OpenTlsChannel({JoinAddress(host->address, self.hosts.controller_port),
                         std::string(kControllerCertificateName), patience},
                        self.authority.credentials());
}

LeaderLink::~LeaderLink() {
  relay_.Close();
  listener_.Stop();
}

absl::Status LeaderLink::Follow(const std::string& leader) {
  if (const std::scoped_lock lock(mutex_); std::exchange(leader_, leader) != leader)
    channel_ = nullptr;
  if (listens_) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(Fd socket, self_.open_socket());
  listener_.Start(std::move(socket), {&relay_},
                  [](const std::string& text) { spdlog::warn("{}", text); });
  listens_ = true;
  return absl::OkStatus();
}

void LeaderLink::NoteUpToDate(uint64_t sequence) {
  const std::scoped_lock lock(mutex_);
  sequence_ = sequence;
  up_to_date_at_ = SinceBoot();
}

void LeaderLink::Report() {
  // Short, since a standby that takes the lead first waits for the report that is under way.
  constexpr Duration kPatience(1);
  std::unique_lock lock(mutex_);
  const std::string leader = leader_;
  std::shared_ptr<grpc::Channel> channel = channel_;
  v1::StandbyReport report;
  report.set_name(self_.name);
  report.set_sequence(sequence_);
  report.set_millis_since_up_to_date((SinceBoot() - up_to_date_at_).count());
  lock.unlock();
  if (leader.empty()) return;
  const absl::Status status = [&] {
    if (!channel) WEFT_RETURN_IF_ERROR(Assign(OpenToLeader(self_, leader, kPatience), channel));
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kPatience);
    v1::StandbyOrders orders;
    WEFT_RETURN_IF_ERROR(
        FromGrpc(v1::Agents::NewStub(channel)->ReportStandby(&context, report, &orders)));
    if (orders.shut_down()) ShutDownAsTold();
    return absl::OkStatus();
  }();
  lock.lock();
  if (leader_ != leader) return;
  if (channel_ && !status.ok())
    spdlog::warn("lost touch with the controller {}: {}", leader, std::string(status.message()));
  channel_ = status.ok() ? channel : nullptr;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> LeaderLink::ChannelForRelay() {
  // A standby that has only just seen the leader has yet to connect.
  constexpr std::chrono::milliseconds kPatience(500);
  std::shared_ptr<grpc::Channel> channel;
  const bool connected = WaitUntil(kPatience, [&] {
    const std::scoped_lock lock(mutex_);
    channel = channel_;
    return channel != nullptr;
  });
  if (connected) return channel;
  return absl::UnavailableError(absl::StrCat(kNotRelayed, " (the agent here is a standby)"));
}

}  // namespace weft
