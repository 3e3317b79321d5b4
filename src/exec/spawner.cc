#include "exec/spawner.h"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "os/process.h"

namespace weft {
namespace {

// The idle shepherd's socket. It leaves kControlFd and kDataFd free, so the descriptors that it
// receives get those numbers.
constexpr int kOrdersFd = kDataFd + 1;
constexpr size_t kLongestFolderName = 64;

// A path, and one or two descriptors.
class Message {
 public:
  explicit Message(std::span<char> path) : path_{path.data(), path.size()} {}

  bool Send(int socket, std::span<const int> descriptors) {
    header_.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header_, MSG_NOSIGNAL)) >= 0;
  }

  // Returns the length of the path.
  ssize_t Receive(int socket) { return TEMP_FAILURE_RETRY(recvmsg(socket, &header_, 0)); }

 private:
  iovec path_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> rights_{};
  msghdr header_{.msg_iov = &path_,
                 .msg_iovlen = 1,
                 .msg_control = rights_.data(),
                 .msg_controllen = rights_.size()};
};

}  // namespace

bool Spawner::IsAlive() const {
  pollfd end{socket_.get(), 0, 0};
  return socket_ && poll(&end, 1, 0) == 0;
}

bool Spawner::KillIfStopped() {
  if (!IsAlive() || !IsStopped(pid_)) return false;
  kill(pid_, SIGKILL);
  socket_.Close();
  return true;
}

absl::Status Spawner::Start() {
  if (IsAlive()) kill(pid_, SIGKILL);
  socket_.Close();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  // An idle shepherd that takes no more orders is replaced, and does not block the agent.
  const timeval patience{.tv_sec = 2};
  if (setsockopt(ours.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0)
    return SystemError("cannot make a socket");
  std::vector<std::string> environment;
  if (const auto zone = GetVariable("TZ")) environment.push_back("TZ=" + *zone);
  const std::string argument =
      absl::StrCat(kSpawnerArgument, std::string(spool_length_ + kLongestFolderName, ' '));
  WEFT_ASSIGN_OR_RETURN(
      pid_, SpawnDetached({program_, argument}, environment, {{theirs.get(), kOrdersFd}}));
  socket_ = std::move(ours);
  return absl::OkStatus();
}

absl::Status Spawner::Spawn(const StepFolder& folder, const Fd& control, const Fd& data) {
  std::string path = folder.path();
  const std::array descriptors = {control.get(), data.get()};
  const auto send = [&] {
    return Message(path).Send(socket_.get(), std::span(descriptors).first(data ? 2 : 1));
  };
  if (socket_ && send()) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(Start());
  return send() ? absl::OkStatus() : SystemError(program_);
}

std::optional<StepFolder> ForkShepherds(
    std::span<char> argument,
    absl::FunctionRef<void(const StepFolder&, const absl::Status&)> cannot_fork) {
  for (std::string path(argument.size(), '\0');;) {
    close(kControlFd);
    close(kDataFd);
    const ssize_t length = Message(path).Receive(kOrdersFd);
    if (length <= 0) return std::nullopt;
    StepFolder folder(path.substr(0, static_cast<size_t>(length)));
    const int64_t pid = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    if (pid < 0) cannot_fork(folder, SystemError("cannot fork"));
    if (pid != 0) continue;
    ClaimControl(kControlFd);
    close(kOrdersFd);
    setsid();
    std::fill(std::ranges::copy(folder.path(), argument.begin()).out, argument.end(), '\0');
    return folder;
  }
}

}  // namespace weft
