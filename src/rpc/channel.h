// The calling side of gRPC.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <array>
#include <memory>
#include <string>

#include "base/status.h"

namespace weft {

// Larger than the largest script and environment together.
inline constexpr int kLargestRequestBytes = 16 << 20;

inline constexpr Text kSystemConfig = "/etc/weft/slurm.conf";
inline constexpr Text kSystemHostFolder = "/var/lib/weft-host";
// The start of the error from a relay that cannot reach a controller. It tells the client that the
// call was not passed on.
inline constexpr Text kNotRelayed = "this host's agent is not in touch with it";

// $SLURM_CONF if set; otherwise the copy that a host keeps once it has joined; otherwise the
// system's file.
std::string ConfigPath();
// The controller's socket. Clients find it from the configuration's path, without reading the file.
std::string SocketBeside(const std::string& config_path);

// An agent's own socket, for srun. An empty `node` means the agent that stands in for every node.
std::string AgentSocketBeside(const std::string& config_path, const std::string& node);

// For both ends of a connection between hosts.
inline constexpr auto kKeepAlive =
    std::to_array<std::pair<const char*, int>>({{GRPC_ARG_KEEPALIVE_TIME_MS, 2000},
                                                {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 4000},
                                                {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0}});
grpc::ChannelArguments CommonArguments();
// A channel over one connection, which is not reopened if it breaks. Fails with Unavailable if
// nothing listens.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& socket_path);

absl::Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace weft
