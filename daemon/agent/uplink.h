// The agent's way to the controller, and to other hosts.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "model/cluster.h"
#include "tls/host_folder.h"

namespace weft {

// Safe from any thread.
class Uplink {
 public:
  // To a controller on this machine.
  explicit Uplink(std::string socket_path) : socket_path_(std::move(socket_path)) {}
  // For a host that has joined.
  static absl::StatusOr<std::unique_ptr<Uplink>> OfHost(const HostFolder& folder);

  // Empty unless it has joined.
  const std::string& name() const { return name_; }
  uint32_t OwnPort();

  // Each call tries the next controller.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Open();
  // The channel of the controller that has taken the agent, or null.
  void SetAttached(std::shared_ptr<grpc::Channel> channel);
  // Unavailable if there is none.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Attached();
  absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenToNode(const std::string& node);

  absl::Status TakeConfig(const ConfigText& text);
  // Once half of the certificate's life has passed.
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
