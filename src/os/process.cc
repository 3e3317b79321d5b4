#include "os/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <map>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "os/descriptors.h"
#include "os/file.h"

namespace weft {
namespace {

// The fields of /proc/PID/stat from the name on. The name, which may contain anything, is returned
// as an empty field 0.
std::vector<std::string> StatFields(const std::string& pid) {
  const std::string stat = ReadFile("/proc/" + pid + "/stat").value_or("");
  return absl::StrSplit(Text(stat).substr(stat.rfind(')') + 1), ' ');
}

using DescriptorPairs = std::vector<std::pair<int, int>>;

bool ArrangeDescriptors(const DescriptorPairs& descriptors) {
  int last = STDERR_FILENO;
  for (const auto& [ours, theirs] : descriptors) {
    if (dup2(ours, theirs) < 0 || fcntl(theirs, F_SETFD, 0) != 0) return false;
    last = std::max(last, theirs);
  }
  CloseFrom(last + 1);
  for (int fd = 0; fd <= last; ++fd) {
    if (std::ranges::count(descriptors, fd, &std::pair<int, int>::second) > 0) continue;
    close(fd);
    // All lower descriptors are open, so the new one gets this number.
    if (open("/dev/null", O_RDWR) != fd) return false;
  }
  return true;
}

// Runs in the child of vfork, which shares its parent's memory, so it makes only system calls.
[[noreturn, gnu::noinline]] void ExecuteDetached(char* const* arguments, char* const* environment,
                                                 const DescriptorPairs& descriptors,
                                                 volatile int& error) {
  struct sigaction by_default{};
  by_default.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &by_default, nullptr);
  sigset_t none;
  sigemptyset(&none);
  if (setsid() >= 0 && ArrangeDescriptors(descriptors) && chdir("/") == 0 &&
      sigprocmask(SIG_SETMASK, &none, nullptr) == 0)
    execve(*arguments, arguments, environment);
  error = errno;
  _exit(1);
}

// posix_spawn would do, but before glibc 2.34 it cannot close the descriptors that it is not given.
[[gnu::noinline]] pid_t ForkAndExecute(char* const* arguments, char* const* environment,
                                       const DescriptorPairs& descriptors, volatile int& error) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) ExecuteDetached(arguments, environment, descriptors, error);
  if (pid < 0) error = errno;
  return pid;
}

}  // namespace

Time Now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::chrono::milliseconds SinceBoot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::floor<std::chrono::milliseconds>(Duration(time.tv_sec) +
                                                       std::chrono::nanoseconds(time.tv_nsec));
}

std::string BootId() { return ReadFile("/proc/sys/kernel/random/boot_id").value_or("unknown"); }

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  if (getentropy(random.data(), bytes) != 0) std::abort();
  return absl::BytesToHexString(random);
}

bool WaitUntil(std::chrono::milliseconds patience, absl::FunctionRef<bool()> ready) {
  using std::chrono::microseconds;
  const auto start = std::chrono::steady_clock::now();
  while (!ready()) {
    const auto waited =
        std::chrono::duration_cast<microseconds>(std::chrono::steady_clock::now() - start);
    if (waited >= patience) return false;
    std::this_thread::sleep_for(std::clamp(waited / 8, microseconds(500), microseconds(200'000)));
  }
  return true;
}

std::optional<std::string> GetVariable(const std::string& name) {
  const char* value = getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::vector<std::string> AllVariables() {
  std::vector<std::string> words;
  for (char** word = environ; *word != nullptr; ++word) words.emplace_back(*word);
  return words;
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : "localhost";
}

std::vector<char*> Pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

absl::StatusOr<pid_t> SpawnDetached(const std::vector<std::string>& command,
                                    const std::vector<std::string>& environment,
                                    const std::vector<std::pair<int, int>>& descriptors) {
  // No handler of this process may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  volatile int error = 0;
  const pid_t pid =
      ForkAndExecute(Pointers(command).data(), Pointers(environment).data(), descriptors, error);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  return SystemError(command.front(), error);
}

std::vector<pid_t> Descendants(pid_t ancestor) {
  std::multimap<pid_t, pid_t> children;
  for (const std::string& name : ListDirectory("/proc").value_or(std::vector<std::string>())) {
    pid_t pid = 0;
    pid_t parent = 0;
    if (!absl::SimpleAtoi(name, &pid)) continue;
    const std::vector<std::string> fields = StatFields(name);
    if (fields.size() > 2 && absl::SimpleAtoi(fields[2], &parent)) children.emplace(parent, pid);
  }
  std::vector<pid_t> found = {ancestor};
  for (size_t i = 0; i < found.size(); ++i) {
    while (const auto child = children.extract(found[i])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

std::string DescribeProcess(pid_t pid) {
  const std::vector<std::string> fields = StatFields(absl::StrCat(pid));
  const std::string name = ReadFile(absl::StrCat("/proc/", pid, "/comm")).value_or("");
  return absl::StrCat(pid, " (", Printable(absl::StripSuffix(name, "\n")), ")",
                      fields.size() > 1 ? ", state " + fields[1] : "");
}

bool IsDying(pid_t pid) {
  constexpr uint64_t kExiting = 4;  // PF_EXITING
  constexpr size_t kFlagsField = 7;
  constexpr size_t kSignalsField = 29;
  const std::vector<std::string> fields = StatFields(absl::StrCat(pid));
  uint64_t flags = 0;
  uint64_t signals = 0;
  return fields.size() <= kSignalsField || !absl::SimpleAtoi(fields[kFlagsField], &flags) ||
         !absl::SimpleAtoi(fields[kSignalsField], &signals) || (flags & kExiting) != 0 ||
         (signals & (1U << (SIGKILL - 1U))) != 0;
}

bool IsStopped(pid_t pid) {
  const std::vector<std::string> fields = StatFields(absl::StrCat(pid));
  return fields.size() > 1 && (fields[1] == "T" || fields[1] == "t");
}

pid_t LockHolder(const std::string& path) {
  const auto fd = Open(path, O_RDONLY);
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fd.ok() && fcntl(fd->get(), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK ? whole.l_pid
                                                                                      : 0;
}

std::optional<int> LimitResource(Text name) {
  constexpr auto kResources = std::to_array<std::pair<Text, int>>({{"AS", RLIMIT_AS},
                                                                   {"CORE", RLIMIT_CORE},
                                                                   {"CPU", RLIMIT_CPU},
                                                                   {"DATA", RLIMIT_DATA},
                                                                   {"FSIZE", RLIMIT_FSIZE},
                                                                   {"MEMLOCK", RLIMIT_MEMLOCK},
                                                                   {"NOFILE", RLIMIT_NOFILE},
                                                                   {"NPROC", RLIMIT_NPROC},
                                                                   {"RSS", RLIMIT_RSS},
                                                                   {"STACK", RLIMIT_STACK}});
  const auto* found = std::ranges::find(kResources, name, &std::pair<Text, int>::first);
  return found == kResources.end() ? std::nullopt : std::optional(found->second);
}

void RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace weft
