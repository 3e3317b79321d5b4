#include "tls/joining.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "os/file.h"
#include "rpc/channel.h"
#include "rpc/origin.h"
#include "tls/authority.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {
namespace {

absl::StatusOr<agent::Certificate> AskToJoin(const agent::Token& token,
                                             const agent::JoinRequest& request) {
  absl::Status status;
  for (const std::string& address : token.controllers()) {
    const auto channel =
        OpenTlsChannel({address, std::string(kControllerCertificateName), Duration(10)},
                       {CertificateFromDer(token.authority())});
    grpc::ClientContext context;
    agent::Certificate certificate;
    status = channel.ok() ? WithContext(address, FromGrpc(v1::Agents::NewStub(*channel)->Join(
                                                     &context, request, &certificate)))
                          : channel.status();
    if (status.ok()) return certificate;
    if (!absl::IsUnavailable(status)) break;
  }
  return status;
}

}  // namespace

absl::Status JoinWithToken(const std::string& token, const std::string& name,
                           const HostFolder& folder) {
  WEFT_ASSIGN_OR_RETURN(const agent::Token read, ReadToken(token));
  WEFT_ASSIGN_OR_RETURN(const std::string key, NewPrivateKey());
  agent::JoinRequest request;
  WEFT_ASSIGN_OR_RETURN(*request.mutable_public_key(), PublicKeyOf(key));
  request.set_name(name);
  request.set_token(token);
  // Check that the folder is writable before the token is used up.
  WEFT_RETURN_IF_ERROR(MakeParents(folder.path()));
  WEFT_RETURN_IF_ERROR(MakeDirectory(folder.path(), 0755));
  if (access(folder.path().c_str(), W_OK) != 0) return SystemError(folder.path());
  WEFT_ASSIGN_OR_RETURN(const agent::Certificate certificate, AskToJoin(read, request));
  WEFT_RETURN_IF_ERROR(folder.Make(CertificateFromDer(read.authority())));
  WEFT_RETURN_IF_ERROR(folder.SaveConfig(certificate.config()));
  WEFT_RETURN_IF_ERROR(folder.SavePort(certificate.port()));
  return folder.SaveIdentity(key, certificate.pem());
}

absl::StatusOr<std::string> ReadTokenFile(const std::string& path) {
  constexpr size_t kLongestToken = size_t{1} << 20U;
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return SystemError(path);
  if ((facts.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    return Refused(path,
                   " is open to other users, who could join as a node with it; give it mode 600");
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kLongestToken));
  Text token = bytes;
  ConsumeByteOrderMark(token);
  WEFT_RETURN_IF_ERROR(WithContext(path, ReadToken(token).status()));
  return std::string(token);
}

}  // namespace weft
