#include "rpc/channel.h"

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/support/channel_arguments.h>

#include "os/process.h"
#include "os/socket.h"

namespace weft {

std::string ConfigPath() {
  std::string path = GetVariable("SLURM_CONF").value_or("");
  if (!path.empty()) return path;
  const std::string copy = absl::StrCat(kSystemHostFolder, "/etc/slurm.conf");
  return Exists(copy) ? copy : std::string(kSystemConfig);
}

std::string SocketBeside(const std::string& config_path) {
  return DirectoryOf(config_path) + "/weft.sock";
}

std::string AgentSocketBeside(const std::string& config_path, const std::string& node) {
  return absl::StrCat(DirectoryOf(config_path), "/weftd", node.empty() ? "" : "-", node, ".sock");
}

grpc::ChannelArguments CommonArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Metadata carries the text of errors.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, kLargestRequestBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1 << 20);
  return arguments;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& socket_path) {
  WEFT_ASSIGN_OR_RETURN(Fd socket, ConnectTo(socket_path));
  if (fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) return SystemError(socket_path);
  return grpc::CreateCustomInsecureChannelFromFd("weft", socket.Release(), CommonArguments());
}

// The two libraries number their codes alike.
absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

}  // namespace weft
