// The calling side of gRPC.
#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <string>

#include "base/status.h"

namespace weft {

// Above the largest script and environment together.
inline constexpr int kLargestRequestBytes = 16 << 20;

// $SLURM_CONF, or else the system's file.
std::string ConfigPath();
// Clients find the controller from where the configuration lies, without reading it.
std::string SocketBeside(const std::string& config_path);

// An agent's own socket, for srun. An empty `node` is the agent that stands in for all.
std::string AgentSocketBeside(const std::string& config_path, const std::string& node);

// One connection, which is not remade if it breaks. Unavailable if nothing listens.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& socket_path);

absl::Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace weft
