#include "daemon/shepherd/lone_task_ports.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace weft {
namespace {

// Returns the ADDRESS:PORT on which `listener` then listens.
absl::StatusOr<std::string> ListenOnLoopback(Fd& listener) {
  listener = Fd(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (!listener || bind(listener.get(), generic, length) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0 || getsockname(listener.get(), generic, &length) != 0)
    return SystemError("cannot open a port for MPI programs");
  return absl::StrCat("127.0.0.1:", ntohs(address.sin_port));
}

}  // namespace

absl::StatusOr<LoneTaskPorts> OpenLoneTaskPorts(const spool::PmixJob& job) {
  LoneTaskPorts ports;
  WEFT_ASSIGN_OR_RETURN(const std::string pmi, ListenOnLoopback(ports.pmi));
  WEFT_ASSIGN_OR_RETURN(const std::string pmix, ListenOnLoopback(ports.pmix));
  if (getentropy(&ports.pmi_id, sizeof ports.pmi_id) != 0) return SystemError("cannot make PMI_ID");
  ports.pmi_id >>= 1U;  // MPICH reads it as an int.
  ports.variables = {
      "PMI_PORT=" + pmi,     absl::StrCat("PMI_ID=", ports.pmi_id),  "PMIX_NAMESPACE=" + job.name(),
      "PMIX_RANK=0",         "PMIX_HOSTNAME=" + job.hosts(0).name(), "PMIX_SECURITY_MODE=native",
      "PMIX_GDS_MODULE=hash"};
  // Each version of PMIx's client library looks for a variable of its own.
  for (const Text version : {"2", "21", "3", "4", "41"})
    ports.variables.push_back(
        absl::StrCat("PMIX_SERVER_URI", version, "=pmix-server.0;tcp4://", pmix));
  return ports;
}

}  // namespace weft
