#include "cli/weft/admin/membership.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "model/requests.h"
#include "os/config_files.h"
#include "os/file.h"
#include "rpc/origin.h"
#include "store/state_folder.h"
#include "tls/authority.h"
#include "tls/host_folder.h"
#include "weft/agent/service.grpc.pb.h"

namespace weft {
namespace {

absl::StatusOr<agent::Certificate> Ask(const agent::Token& token,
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

absl::Status InitAuthority(const std::string& config, const std::string& state) {
  const LoadedConfig loaded = LoadConfigFile(config);
  if (!loaded.ok())
    return Invalid(
        config, " does not load:\n",
        absl::StripTrailingAsciiWhitespace(loaded.diagnostics.ToString(Severity::kError)));
  if (loaded.cluster.settings.hosts.controllers.empty())
    return Invalid(config, " has no SlurmctldHost for hosts to call");
  const std::string path = StateFolder(state).AuthorityPath();
  WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(state)));
  WEFT_RETURN_IF_ERROR(MakeDirectory(state, 0700));
  WEFT_RETURN_IF_ERROR(Authority::Create(path, loaded.cluster.settings.cluster_name));
  WEFT_RETURN_IF_ERROR(GiveToOwnerOfFolder(path));
  PrintLine(
      "The cluster's certificate authority is ", Printable(path),
      ". Keep a copy, and guard it like root's password.\nOnce weftctld has started with it, `weft "
      "token HOSTS` lets hosts join.");
  return absl::OkStatus();
}

absl::Status JoinCluster(const std::string& token, const std::string& name,
                         const std::string& folder) {
  agent::JoinRequest request;
  WEFT_ASSIGN_OR_RETURN(*request.mutable_token(),
                        token == "-" ? ReadAll(STDIN_FILENO, kMaxListBytes) : token);
  WEFT_ASSIGN_OR_RETURN(const agent::Token read, ReadToken(request.token()));
  WEFT_ASSIGN_OR_RETURN(const std::string key, NewPrivateKey());
  WEFT_ASSIGN_OR_RETURN(*request.mutable_public_key(), PublicKeyOf(key));
  request.set_name(name);
  // Check that the folder is writable before the token is used up.
  WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(folder)));
  WEFT_RETURN_IF_ERROR(MakeDirectory(folder, 0755));
  if (access(folder.c_str(), W_OK) != 0) return SystemError(folder);
  WEFT_ASSIGN_OR_RETURN(const agent::Certificate certificate, Ask(read, request));
  const HostFolder host(AbsolutePath(folder));
  WEFT_RETURN_IF_ERROR(host.Make(CertificateFromDer(read.authority())));
  WEFT_RETURN_IF_ERROR(host.SaveConfig(certificate.config()));
  WEFT_RETURN_IF_ERROR(host.SaveIdentity(key, certificate.pem()));
  PrintLine("This host has joined as ", Printable(name), ". Start its agent with: weftd --host ",
            Printable(AbsolutePath(folder)));
  return absl::OkStatus();
}

}  // namespace weft
