#include "daemon/shepherd/shepherd.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>

#include "base/size.h"
#include "exec/run_folder.h"
#include "os/process.h"

namespace weft {
namespace {

std::string LocalTime() {
  const time_t now = time(nullptr);
  tm parts{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%FT%T", localtime_r(&now, &parts))};
}

}  // namespace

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

absl::Status Shepherd::Prepare() {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) sigaddset(&handled, signal);
  sigprocmask(SIG_BLOCK, &handled, nullptr);
  signals_ = Fd(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals_ || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
      fcntl(kControlFd, F_SETFD, FD_CLOEXEC) != 0) {
    return SystemError("cannot set up the shepherd");
  }
  return enclosure_.Create();
}

void Shepherd::SignalAll(int signal) const {
  for (const pid_t pid : Descendants(getpid())) {
    if (pid != spared_) kill(pid, signal);
  }
}

void Shepherd::KillLeftovers() {
  if (!ending()) KillAll();
}

bool Shepherd::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid == spared_) spared_ = 0;
    v1::RunResult ending;
    ending.set_exit_code(WIFEXITED(status) ? WEXITSTATUS(status) : 0);
    ending.set_signal(WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    OnExit(pid, ending);
  }
  return pid == 0;
}

void Shepherd::AwaitEvent() {
  constexpr std::chrono::milliseconds kKillAgain(20);  // A process may fork as it is being killed.
  Poller poller;
  if (Clock::now() < kill_at_) {
    poller.WakeAt(kill_at_);
  } else if (siginfo_t child{}; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0) {
    enclosure_.Kill();
    SignalAll(SIGKILL);
    poller.WakeAt(Clock::now() + kKillAgain);
  }
  // Before the commands, so that a script that ended by itself is not said to have been stopped.
  poller.Watch(signals_.get(), POLLIN, [this] {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      v1::ShepherdCommand command;
      command.set_cause("DUE TO NODE SHUTDOWN");
      if (signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGPIPE) Stop(command);
    }
    Reap();
  });
  poller.Watch(kControlFd, POLLIN, [this] {
    while (const auto command = ReceiveCommand(kControlFd)) Obey(*command);
  });
  AddSources(poller);
  poller.Wait();
}

void Shepherd::Obey(const v1::ShepherdCommand& command) {
  switch (command.kind()) {
    case v1::ShepherdCommand::STOP:
      return Stop(command);
    case v1::ShepherdCommand::SUSPEND:
    case v1::ShepherdCommand::RESUME:
      return SetSuspended(command.kind() == v1::ShepherdCommand::SUSPEND);
    case v1::ShepherdCommand::SIGNAL:
      return OnSignalCommand(command);
    case v1::ShepherdCommand::AGENT_BACK:
      return OnAgentBack();
    default:
      return;
  }
}

void Shepherd::Stop(const v1::ShepherdCommand& command) {
  const bool first = !ending();
  told_to_stop_ = true;
  kill_at_ = std::min(
      kill_at_,
      Clock::now() + Duration(command.has_kill_wait() ? command.kill_wait() : spec_.kill_wait()));
  if (!first) return;
  result_.set_stopped(true);
  Note(absl::StrCat("error: *** ", spec_.has_batch() ? "JOB " : "STEP ", spec_.job(),
                    spec_.has_batch() ? "" : "." + spec_.label(), " ON ", spec_.nodes(0).name(),
                    " CANCELLED AT ", LocalTime(), command.cause().empty() ? "" : " ",
                    command.cause(), " ***"));
  // Parents first, so that a shell does not go on to its next line when its child dies.
  SignalAll(SIGTERM);
  SetSuspended(false);
  SignalAll(SIGCONT);
}

void Shepherd::SetSuspended(bool suspended) {
  if (std::exchange(suspended_, suspended) == suspended || enclosure_.Freeze(suspended)) return;
  // Twice, for those that were forked during the first round.
  for (int round = 0; round < 2; ++round) SignalAll(suspended ? SIGSTOP : SIGCONT);
}

void Shepherd::NoteOutOfMemory() {
  const v1::NodeSpec& node = spec_.nodes(0);
  const Mib limit((node.memory_bytes() > 0 ? node.memory_bytes() : node.job_memory_bytes()) /
                  Mib(1).bytes());
  const std::string cause = absl::StrCat("the ", node.memory_bytes() > 0 ? "step" : "job",
                                         " reached its memory limit of ", FormatSize(limit));
  Note(absl::StrCat("error: Detected oom-kill event(s) in StepId=", spec_.job(), ".", spec_.label(),
                    ": a process was killed when ",
                    limit > Mib() ? cause : "the node ran out of memory"));
}

v1::RunResult Shepherd::Run() {
  absl::Status started = Prepare();
  if (started.ok()) started = Start();
  if (!started.ok()) {
    KillAll();
    result_.set_launch_error(std::string(started.message()));
  }
  while (Reap()) AwaitEvent();
  if (!started.ok()) result_.set_exit_code(1);
  enclosure_.Measure(result_);
  result_.set_end_time(UnixSeconds(Now()));
  if (result_.out_of_memory()) NoteOutOfMemory();
  Conclude();
  enclosure_.Remove();
  return result_;
}

}  // namespace weft
