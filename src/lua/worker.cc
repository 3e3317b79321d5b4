#include "lua/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "os/process.h"

namespace weft {

absl::StatusOr<std::unique_ptr<LuaWorker>> LuaWorker::Start(const LuaSettings& limits,
                                                            const LuaSurroundings& surroundings) {
  constexpr int kTheirSocket = 3;
  std::vector<std::pair<int, int>> descriptors;
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int ours = surroundings.in_users_command ? stream : STDERR_FILENO;
    if ((surroundings.in_users_command || stream != STDIN_FILENO) && fcntl(ours, F_GETFD) >= 0)
      descriptors.emplace_back(ours, stream);
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  Fd socket(ends[0]);
  const Fd theirs(ends[1]);
  descriptors.emplace_back(theirs.get(), kTheirSocket);
  WEFT_ASSIGN_OR_RETURN(
      const pid_t pid,
      SpawnDetached({ProgramDirectory() + "/weft-lua", absl::StrCat(limits.time_limit.count()),
                     absl::StrCat(limits.memory_limit.bytes()),
                     surroundings.in_users_command ? AbsolutePath(".") : "/"},
                    surroundings.environment, descriptors));
  return std::unique_ptr<LuaWorker>(new LuaWorker(pid, std::move(socket)));
}

// An idle worker ends by itself once the socket is shut, and programs that the script has left in
// the background go on.
LuaWorker::~LuaWorker() {
  if (pid_ == 0) return;
  shutdown(socket_.get(), SHUT_WR);
  if (!WaitUntil(Duration(1), [this] { return waitpid(pid_, nullptr, WNOHANG) != 0; })) Kill();
}

bool LuaWorker::HasEnded() const {
  pollfd socket{socket_.get(), 0, 0};
  return poll(&socket, 1, 0) > 0;
}

std::string LuaWorker::Kill() {
  const pid_t pid = std::exchange(pid_, 0);
  kill(-pid, SIGKILL);
  int status = 0;
  WaitUntil(Duration(1), [&] { return waitpid(pid, &status, WNOHANG) != 0; });
  return WIFSIGNALED(status) ? absl::StrCat("was killed by signal ", WTERMSIG(status))
                             : absl::StrCat("exited with ", WEXITSTATUS(status));
}

absl::Status LuaWorker::Await(int16_t events, const Deadline& deadline) {
  constexpr int kPauseMilliseconds = 50;
  for (pollfd socket{socket_.get(), events, 0};;) {
    if (std::chrono::steady_clock::now() >= deadline.time) return absl::DeadlineExceededError("");
    if (deadline.is_cancelled && deadline.is_cancelled()) return absl::CancelledError();
    if (poll(&socket, 1, kPauseMilliseconds) > 0) return absl::OkStatus();
  }
}

absl::Status LuaWorker::Send(Text message, const Deadline& deadline) {
  const auto size = static_cast<uint32_t>(message.size());
  const std::string frame =
      absl::StrCat(Text(reinterpret_cast<const char*>(&size), sizeof size), message);
  for (Text rest = frame; !rest.empty();) {
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(static_cast<size_t>(sent));
    } else if (errno == EAGAIN) {
      WEFT_RETURN_IF_ERROR(Await(POLLOUT, deadline));
    } else {
      return absl::UnavailableError("");
    }
  }
  return absl::OkStatus();
}

absl::Status LuaWorker::Fill(size_t size, const Deadline& deadline) {
  std::array<char, 4096> buffer{};
  while (unread_.size() < size) {
    WEFT_RETURN_IF_ERROR(Await(POLLIN, deadline));
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) return absl::UnavailableError("");
    unread_.append(buffer.data(), static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> LuaWorker::Receive(const Deadline& deadline) {
  constexpr uint32_t kLargestMessage = 8U << 20U;
  uint32_t size = 0;
  WEFT_RETURN_IF_ERROR(Fill(sizeof size, deadline));
  std::memcpy(&size, unread_.data(), sizeof size);
  if (size > kLargestMessage)
    return Invalid("it gives a value of ", size, " bytes, and the limit is ", kLargestMessage);
  WEFT_RETURN_IF_ERROR(Fill(sizeof size + size, deadline));
  std::string message = unread_.substr(sizeof size, size);
  unread_.erase(0, sizeof size + size);
  return message;
}

}  // namespace weft
