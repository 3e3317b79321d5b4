#include "os/socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace weft {
namespace {

// Calls bind or connect. A path that is too long for a socket address is reached through its
// directory's descriptor.
absl::StatusOr<Fd> OpenSocket(const std::string& path,
                              int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string reachable = path;
  Fd directory;
  if (path.size() >= sizeof address.sun_path) {
    WEFT_ASSIGN_OR_RETURN(directory, Open(DirectoryOf(path), O_PATH | O_DIRECTORY));
    reachable = absl::StrCat("/proc/self/fd/", directory.get(), "/", BaseName(path));
  }
  reachable.copy(address.sun_path, sizeof address.sun_path - 1);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (fd && attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return fd;
  const int error = errno;
  const absl::Status status = SystemError(path, error);
  return error == ENOENT || error == ECONNREFUSED ? absl::UnavailableError(status.message())
                                                  : status;
}

}  // namespace

absl::StatusOr<Fd> ListenOn(const std::string& path, mode_t mode) {
  // The socket gets its name last. A client that found it before it had its mode would be denied,
  // and would not try again.
  const std::string draft = DraftOf(path);
  unlink(draft.c_str());
  WEFT_ASSIGN_OR_RETURN(Fd fd, OpenSocket(draft, bind));
  if (chmod(draft.c_str(), mode) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    absl::Status status = SystemError(path);
    unlink(draft.c_str());
    return status;
  }
  return fd;
}

absl::StatusOr<Fd> ConnectTo(const std::string& path) { return OpenSocket(path, connect); }

absl::StatusOr<Peer> PeerOf(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0)
    return SystemError("SO_PEERCRED");
  return Peer{Uid(credentials.uid), Gid(credentials.gid)};
}

std::string OwnAddress() {
  ifaddrs* all = nullptr;
  std::array<char, INET_ADDRSTRLEN> text{"127.0.0.1"};
  if (getifaddrs(&all) != 0) return text.data();
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET ||
        (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
      continue;
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr, text.data(),
              text.size());
    break;
  }
  freeifaddrs(all);
  return text.data();
}

}  // namespace weft
