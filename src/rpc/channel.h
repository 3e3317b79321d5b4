// The calling side of gRPC.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <array>
#include <memory>
#include <string>

#include "base/status.h"

namespace weft {

// Above the largest script and environment together.
inline constexpr int kLargestRequestBytes = 16 << 20;

inline constexpr Text kSystemConfig = "/etc/weft/slurm.conf";
inline constexpr Text kSystemHostFolder = "/var/lib/weft-host";
// Begins the refusal of a relay that has no controller, and so has passed nothing on.
inline constexpr Text kNotRelayed = "this host's agent is not in touch with it";

// $SLURM_CONF; or else the copy that a host has once it has joined; or else the system's file.
std::string ConfigPath();
// Clients find the controller from where the configuration lies, without reading it.
std::string SocketBeside(const std::string& config_path);

// An agent's own socket, for srun. An empty `node` is the agent that stands in for all.
std::string AgentSocketBeside(const std::string& config_path, const std::string& node);

// For both ends of a connection between hosts.
inline constexpr auto kKeepAlive =
    std::to_array<std::pair<const char*, int>>({{GRPC_ARG_KEEPALIVE_TIME_MS, 2000},
                                                {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 4000},
                                                {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0}});
grpc::ChannelArguments CommonArguments();
// One connection, which is not remade if it breaks. Unavailable if nothing listens.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& socket_path);

absl::Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace weft
