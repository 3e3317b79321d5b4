#include "daemon/shepherd/poller.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

namespace weft {

void Poller::Watch(int fd, int events, std::function<void()> handler) {
  if (fd < 0) return;
  sources_.push_back({fd, static_cast<int16_t>(events), 0});
  handlers_.push_back(std::move(handler));
}

void Poller::Wait() {
  const int64_t left =
      deadline_ == kNoDeadline
          ? -1
          : std::clamp<int64_t>(
                std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count(), 0,
                INT32_MAX);
  poll(sources_.data(), sources_.size(), static_cast<int>(left));
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].revents != 0) handlers_[i]();
  }
}

Fd WatchSignals() {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) sigaddset(&handled, signal);
  sigprocmask(SIG_BLOCK, &handled, nullptr);
  return Fd(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
}

bool TakeStopSignal(const Fd& signals) {
  bool stop = false;
  for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;)
    stop |= signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGPIPE;
  return stop;
}

}  // namespace weft
