#include "cli/weft/admin/membership.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "model/requests.h"
#include "os/config_files.h"
#include "os/file.h"
#include "store/state_folder.h"
#include "tls/authority.h"
#include "tls/joining.h"

namespace weft {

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
  WEFT_ASSIGN_OR_RETURN(const std::string text,
                        token == "-" ? ReadAll(STDIN_FILENO, kMaxListBytes) : token);
  WEFT_RETURN_IF_ERROR(JoinWithToken(text, name, HostFolder(AbsolutePath(folder))));
  PrintLine("This host has joined as ", Printable(name), ". Start its agent with: weftd --host ",
            Printable(AbsolutePath(folder)));
  return absl::OkStatus();
}

}  // namespace weft
