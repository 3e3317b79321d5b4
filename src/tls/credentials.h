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

// It takes callers without a certificate too, so every call must ask who they are.
std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(const Credentials& credentials);
// It requires one, and reads the files again as they are renewed.
std::shared_ptr<grpc::ServerCredentials> ServerCredentialsAt(const std::string& authority_path,
                                                             const std::string& identity_path);

struct Destination {
  std::string address;  // "HOST:PORT"
  std::string certificate_name;
  Duration patience{20};
};
std::string JoinAddress(Text host, uint32_t port);
// Unavailable if nothing answers. If the handshake has failed, the first call says why.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenTlsChannel(const Destination& destination,
                                                              const Credentials& credentials);
// What a channel to another host is made with.
grpc::ChannelArguments RemoteArguments();

}  // namespace weft
