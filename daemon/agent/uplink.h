// Opens the agent's channels to the controller and to other hosts, and renews its certificate.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "model/cluster.h"
#include "tls/host_folder.h"

namespace weft {

// Any thread may call the methods.
class Uplink {
 public:
  // For a controller on this machine.
  explicit Uplink(std::string socket_path) : socket_path_(std::move(socket_path)) {}
  // For a host that has joined the cluster with `weft join`.
  static absl::StatusOr<std::unique_ptr<Uplink>> OfHost(const HostFolder& folder);

  // The name in the host's certificate. It is empty unless the host has joined.
  const std::string& name() const { return name_; }
  uint32_t OwnPort();

  // Connects to a controller. If there is a standby, each call tries the next one in turn.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Open();
  // Notes the channel of the controller that has accepted the agent, or null if there is none.
  void SetAttached(std::shared_ptr<grpc::Channel> channel);
  // Returns that channel, or fails with Unavailable.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Attached();
  absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenToNode(const std::string& node);

  // Uses and saves the configuration that the controller has sent.
  absl::Status TakeConfig(const ConfigText& text);
  // Renews the host's certificate once half of its lifetime has passed.
  absl::Status RenewIfDue();

 private:
  std::shared_ptr<const Cluster> cluster();

  std::string socket_path_;
  std::optional<HostFolder> folder_;
  std::string name_;

  std::mutex mutex_;
  std::shared_ptr<const Cluster> cluster_;
  std::shared_ptr<grpc::Channel> attached_;
  size_t attempts_ = 0;
};

}  // namespace weft
