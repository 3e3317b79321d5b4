// What both daemons do at start-up.
#pragma once

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <string>

#include "absl/strings/str_split.h"
#include "base/text.h"
#include "daemon/shutdown.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {

// Writes a log message with its control characters escaped, since it may quote what a user typed.
// Its further lines are indented, so that none can pass for an entry of its own.
class PrintableMessage final : public spdlog::custom_flag_formatter {
 public:
  explicit PrintableMessage(std::string prefix) : prefix_(std::move(prefix)) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    Text separator = prefix_;
    for (const Text line : absl::StrSplit(Text(entry.payload.data(), entry.payload.size()), '\n')) {
      const std::string shown = absl::StrCat(std::exchange(separator, "\n  "), Printable(line));
      out.append(shown.data(), shown.data() + shown.size());
    }
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<PrintableMessage>(prefix_);
  }

 private:
  std::string prefix_;
};

// Begins each later message with the host's name, unless that is empty.
inline void SetLogSubject(const std::string& host) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<PrintableMessage>('*', host.empty() ? "" : Printable(host) + ": ")
      .set_pattern("[%Y-%m-%d %H:%M:%S.%e] [%n] [%l] %*");
  spdlog::set_formatter(std::move(formatter));
}

inline void AddLogOption(CLI::App& app) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt(app.get_name()));
  SetLogSubject("");
  app.add_option_function<std::string>(
         "--log-level",
         [](const std::string& level) { spdlog::set_level(spdlog::level::from_str(level)); },
         "How much to write to standard error (default: info)")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
}

// Call before any thread starts. Returns the signals that ask a daemon to end, now blocked.
inline sigset_t PrepareProcess() {
  RaiseOpenFileLimit();
  setenv("GRPC_DNS_RESOLVER", "native",
         0);  // So that host names are looked up as other programs do it.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Tells systemd, if it started this process, that clients can now connect.
inline void NotifyReady() {
  const std::string path = GetVariable("NOTIFY_SOCKET").value_or("");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';
  const Fd manager(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (connect(manager.get(), reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(sizeof address.sun_family + path.size())) == 0)
    WriteAll(manager.get(), "READY=1").IgnoreError();
}

inline void LogWarning(const std::string& text) { spdlog::warn("{}", text); }

inline int ExitCode(const absl::Status& status) {
  if (!status.ok()) spdlog::error("{}", std::string(status.message()));
  if (!status.ok()) return 1;
  if (!WasToldToShutDown()) return 0;
  spdlog::info("shut down, as an administrator has asked");
  return kShutDownStatus;
}

}  // namespace weft
