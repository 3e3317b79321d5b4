// TLS for gRPC.
#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <string>

#include "base/time.h"
#include "rpc/channel.h"

namespace weft {

struct Credentials {
  std::string authority;  // The only certificate that is trusted.
  std::string identity;   // A key and its certificate. Empty for a host that has yet to join.
};

// The server also accepts callers without a certificate, so every handler must check who is
// calling.
std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(const Credentials& credentials);
// The server requires a client certificate, and rereads its own files when they are renewed.
std::shared_ptr<grpc::ServerCredentials> ServerCredentialsAt(const std::string& authority_path,
                                                             const std::string& identity_path);

struct Destination {
  std::string address;  // "HOST:PORT"
  std::string certificate_name;
  Duration patience{20};
};
std::string JoinAddress(Text host, uint32_t port);
// Fails with Unavailable if nothing answers. If the handshake fails, the channel is still returned,
// and its first call gives the reason.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenTlsChannel(const Destination& destination,
                                                              const Credentials& credentials);
// The arguments for a channel to another host.
grpc::ChannelArguments RemoteArguments();

}  // namespace weft
