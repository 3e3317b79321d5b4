#include "daemon/shepherd/pmix_server.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_split.h"
#include "exec/task.h"
#include "os/process.h"

namespace weft {
namespace {

// Returns the socket to the new process, which has been sent the job's layout.
absl::StatusOr<Fd> SpawnPmixServer(const spool::ShepherdSpec& spec, const LoneTaskPorts& ports,
                                   pid_t& pid) {
  // Opened first, since the user may not be able to reach the folder that it is in.
  WEFT_ASSIGN_OR_RETURN(const Fd program, Open(ProgramDirectory() + "/weft-pmix", O_PATH));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  Fd ours(ends[0]);
  Fd theirs(ends[1]);
  const pid_t child = fork();
  if (child < 0) return SystemError("cannot fork");
  if (child == 0) {
    UnblockSignals();
    std::vector<std::string> command = {"weft-pmix"};
    for (const Fd* listener : {&ports.pmi, &ports.pmix}) {
      if (*listener && fcntl(listener->get(), F_SETFD, 0) == 0)
        command.push_back(absl::StrCat(listener->get()));
    }
    if (dup2(theirs.get(), STDIN_FILENO) == STDIN_FILENO && BecomeUser(spec.identity()).ok()) {
      // The server does not pass the machine's topology on to the ranks, and finding it out with
      // hwloc and its plugins would be most of the time that the server takes to start.
      // Without HOME, PMIx looks the user up, and fails on a node that has no entry for them.
      fexecve(program.get(), Pointers(command).data(),
              Pointers({"PMIX_MCA_gds=hash", "HWLOC_SYNTHETIC=pu:1",
                        "HWLOC_PLUGINS_PATH=", "HOME=/", "PATH=/usr/bin:/bin"})
                  .data());
    }
    _exit(1);
  }
  pid = child;
  theirs.Close();
  WriteFrame(ours.get(),
             Frame(v1::StepFrame::START, 0, spec.step().pmix().SerializeAsString(), ports.pmi_id))
      .IgnoreError();
  return ours;
}

}  // namespace

absl::Status StartPmixServerOnPorts(const spool::ShepherdSpec& spec, const LoneTaskPorts& ports,
                                    PmixServer& server) {
  WEFT_ASSIGN_OR_RETURN(Fd ours, SpawnPmixServer(spec, ports, server.pid));
  server.socket = FrameSocket(std::move(ours));
  return absl::OkStatus();
}

absl::Status StartPmixServer(const spool::ShepherdSpec& spec, PmixServer& server) {
  WEFT_ASSIGN_OR_RETURN(Fd ours, SpawnPmixServer(spec, {}, server.pid));
  const timeval patience{.tv_sec = 30};
  setsockopt(ours.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const spool::PmixJob& job = spec.step().pmix();
  for (int left = job.hosts(static_cast<int>(job.own_host())).ranks_size(); left > 0; --left) {
    v1::StepFrame frame;
    if (!ReadFrame(ours.get(), frame) || frame.kind() != v1::StepFrame::START) {
      return Refused("the PMIx server did not start", frame.data().empty() ? "" : ": ",
                     frame.data(),
                     "; Open MPI needs it, and --mpi=pmi2 or --mpi=none does without");
    }
    server.variables[frame.rank()] = absl::StrSplit(frame.data(), '\0', absl::SkipEmpty());
  }
  server.socket = FrameSocket(std::move(ours));
  return absl::OkStatus();
}

}  // namespace weft
