// A standby's connection to the leader. Over it the standby reports how far it has got, and relays
// the commands of its host's users.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/controller/standby.h"
#include "os/periodic.h"
#include "os/process.h"
#include "rpc/client_relay.h"

namespace weft {

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenToLeader(const StandbyContext& self,
                                                            const std::string& leader,
                                                            Duration patience);

class LeaderLink {
 public:
  explicit LeaderLink(const StandbyContext& self) : self_(self) {}
  LeaderLink(const LeaderLink&) = delete;
  LeaderLink& operator=(const LeaderLink&) = delete;
  ~LeaderLink();

  // Call this whenever another controller is seen to lead. The first call opens this host's socket.
  absl::Status Follow(const std::string& leader);
  void NoteUpToDate(uint64_t sequence);

 private:
  void Report();
  absl::StatusOr<std::shared_ptr<grpc::Channel>> ChannelForRelay();

  const StandbyContext& self_;
  std::mutex mutex_;
  std::string leader_;
  std::shared_ptr<grpc::Channel> channel_;  // Null unless the leader answered the last report.
  uint64_t sequence_ = 0;
  std::chrono::milliseconds up_to_date_at_ = SinceBoot();

  bool listens_ = false;
  Listener listener_;
  ClientRelay relay_{listener_, [this] { return ChannelForRelay(); }, self_.name};
  Periodic reporter_{std::chrono::milliseconds(200), [this] { Report(); }};
};

}  // namespace weft
