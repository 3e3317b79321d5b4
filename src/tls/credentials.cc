#include "tls/credentials.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_credentials_options.h>

#include "absl/strings/match.h"

namespace weft {

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(const Credentials& credentials) {
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = credentials.authority;
  options.pem_key_cert_pairs.push_back({credentials.identity, credentials.identity});
  return grpc::SslServerCredentials(options);
}

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsAt(const std::string& authority_path,
                                                             const std::string& identity_path) {
  constexpr unsigned kRereadSeconds = 2;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          identity_path, identity_path, authority_path, kRereadSeconds));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return grpc::experimental::TlsServerCredentials(options);
}

std::string JoinAddress(Text host, uint32_t port) {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

grpc::ChannelArguments RemoteArguments() {
  grpc::ChannelArguments arguments = CommonArguments();
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // So that a new channel does not wait out an old one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return arguments;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenTlsChannel(const Destination& destination,
                                                              const Credentials& credentials) {
  grpc::ChannelArguments arguments = RemoteArguments();
  for (const auto& [name, value] : kKeepAlive) arguments.SetInt(name, value);
  arguments.SetSslTargetNameOverride(destination.certificate_name);
  std::shared_ptr<grpc::Channel> channel = grpc::CreateCustomChannel(
      "dns:///" + destination.address,
      grpc::SslCredentials({credentials.authority, credentials.identity, credentials.identity}),
      arguments);
  const auto deadline = std::chrono::system_clock::now() + destination.patience;
  for (grpc_connectivity_state state = channel->GetState(true);
       state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING;
       state = channel->GetState(true)) {
    if (!channel->WaitForStateChange(state, deadline))
      return absl::UnavailableError(destination.address + " does not answer");
  }
  return channel;
}

}  // namespace weft
