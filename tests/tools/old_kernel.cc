// old_kernel COMMAND...: runs the command, and all that it starts, as if on Linux 4.18. Newer
// system calls, ioctls, mount options and cgroup files fail as they do there. It needs root.
//
// Each file and mount option that is refused is named in a line of $OLD_KERNEL_LOG.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr uint32_t kFirstNewCall = 424;  // All calls since Linux 5.1 have this number or a higher.
constexpr uint32_t kLoopConfigure = 0x4C0A;
// Cgroup v1 has always had the last, which is hidden so that a machine with v1 also has to sample.
constexpr std::array kNewFiles = {"cgroup.kill", "cgroup.freeze", "memory.peak",
                                  "memory.max_usage_in_bytes"};
constexpr std::string_view kNewMountOption = "no_prefetch_block_bitmaps";

// Returns the descriptor on which the calls with a path or mount options are judged.
int InstallFilter() {
  std::vector<sock_filter> code;
  const auto answer_if = [&code](uint16_t test, uint32_t value, uint32_t answer) {
    code.push_back({static_cast<uint16_t>(BPF_JMP | test | BPF_K), 0, 1, value});
    code.push_back({BPF_RET | BPF_K, 0, 0, answer});
  };
  code.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)});
  answer_if(BPF_JGE, kFirstNewCall, SECCOMP_RET_ERRNO | ENOSYS);
  for (const uint32_t call : {SYS_openat, SYS_faccessat, SYS_mount})
    answer_if(BPF_JEQ, call, SECCOMP_RET_USER_NOTIF);
#ifdef SYS_access
  answer_if(BPF_JEQ, SYS_access, SECCOMP_RET_USER_NOTIF);
#endif
  code.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_ioctl});
  code.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args) + sizeof(uint64_t)});
  answer_if(BPF_JEQ, kLoopConfigure, SECCOMP_RET_ERRNO | EINVAL);
  code.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
}

std::string TextArgument(const seccomp_notif& call, size_t index) {
  std::array<char, 1024> text{};
  const int memory = open(("/proc/" + std::to_string(call.pid) + "/mem").c_str(), O_RDONLY);
  const bool got =
      pread(memory, text.data(), text.size() - 1, static_cast<off_t>(call.data.args[index])) > 0;
  close(memory);
  return got ? text.data() : "";
}

int Refuse(std::string_view what, int error) {
  if (const char* log = std::getenv("OLD_KERNEL_LOG"))
    std::ofstream(log, std::ios::app) << what << '\n';
  return error;
}

// Zero lets the call go ahead.
int ErrorFor(const seccomp_notif& call) {
  if (call.data.nr == SYS_mount)
    return TextArgument(call, 4).find(kNewMountOption) == std::string::npos
               ? 0
               : Refuse(kNewMountOption, EINVAL);
  const std::string path =
      TextArgument(call, call.data.nr == SYS_openat || call.data.nr == SYS_faccessat ? 1 : 0);
  for (const char* file : kNewFiles) {
    if (path.ends_with(file)) return Refuse(file, ENOENT);
  }
  return 0;
}

// Returns when the last process under the filter has ended.
void Judge(int listener) {
  for (pollfd source{listener, POLLIN, 0}; poll(&source, 1, -1) > 0 && source.revents == POLLIN;) {
    seccomp_notif call{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    seccomp_notif_resp answer{.id = call.id, .error = -ErrorFor(call)};
    if (answer.error == 0) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

// The judge must not be under the filter, so it is started first, and then takes the descriptor.
[[noreturn]] void BeJudge(pid_t parent, int channel) {
  setsid();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    dup2(open("/dev/null", O_RDWR), stream);
  int number = -1;
  if (read(channel, &number, sizeof number) != sizeof number) _exit(1);
  const int64_t listener = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, parent, 0), number, 0);
  if (listener < 0 || write(channel, "", 1) != 1) _exit(1);
  Judge(static_cast<int>(listener));
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  std::array<int, 2> ends{};
  if (argc < 2 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return 2;
  const pid_t self = getpid();
  const pid_t judge = fork();
  close(ends[judge == 0 ? 0 : 1]);
  if (judge == 0) BeJudge(self, ends[1]);
  const int listener = InstallFilter();
  char taken = 0;
  if (listener >= 0 && write(ends[0], &listener, sizeof listener) > 0 &&
      read(ends[0], &taken, 1) == 1)
    execvp(argv[1], argv + 1);
  std::perror("old_kernel");
  return 1;
}
