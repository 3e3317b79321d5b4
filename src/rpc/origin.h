// Where a call comes from.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include <optional>
#include <string>

#include "os/socket.h"

namespace weft {

// The names in certificates. No host's can be the controller's.
inline constexpr Text kControllerCertificateName = "controller.weft";
inline constexpr Text kHostCertificateSuffix = ".host.weft";

struct Origin {
  bool remote = false;
  // From its certificate, if it showed one.
  bool is_controller = false;
  std::string host;
  std::string enrolment;
  // As the kernel says; or for a remote call, as its host does.
  std::optional<Peer> user;
  bool anonymous = false;  // It asks for no more rights than anybody has.
};

Origin RemoteOrigin(const grpc::ServerContext& context);
// For a call that passes on one of this user's.
void SpeakFor(const Peer& user, grpc::ClientContext& context);

bool IsAnonymous(const grpc::ServerContext& context);
void MakeAnonymous(grpc::ClientContext& context);

}  // namespace weft
