// Processes, clocks and the environment.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "base/time.h"

namespace weft {

Time Now();
// A monotonic clock that keeps running while the machine sleeps.
std::chrono::milliseconds SinceBoot();
std::string BootId();
// `bytes` cryptographically random bytes, in hexadecimal.
std::string RandomHex(size_t bytes);
// Polls until `ready` returns true, for at most `patience`. Returns false on a time-out.
bool WaitUntil(std::chrono::milliseconds patience, absl::FunctionRef<bool()> ready);

std::optional<std::string> GetVariable(const std::string& name);
std::vector<std::string> AllVariables();
std::string HostName();
inline std::string ShortHostName() { return HostName().substr(0, HostName().find('.')); }

// For exec: pointers into `words`, and then a null.
std::vector<char*> Pointers(const std::vector<std::string>& words);

// Starts a program in a session of its own, in "/", with default signal handling. The program gets
// only the given descriptors, each as a pair of the caller's number and the program's. A standard
// stream that is not given is /dev/null.
absl::StatusOr<pid_t> SpawnDetached(const std::vector<std::string>& command,
                                    const std::vector<std::string>& environment,
                                    const std::vector<std::pair<int, int>>& descriptors);

// Every live process below `ancestor`.
std::vector<pid_t> Descendants(pid_t ancestor);
// "1234 (python), state D"
std::string DescribeProcess(pid_t pid);
// Whether the process has been killed, is exiting or is gone.
bool IsDying(pid_t pid);
// Whether a signal or a debugger has stopped the process.
bool IsStopped(pid_t pid);
// The process that holds LockFile's lock, or 0.
pid_t LockHolder(const std::string& path);

// The setrlimit resource for one of kLimitNames.
std::optional<int> LimitResource(Text name);
void RaiseOpenFileLimit();

}  // namespace weft
