#include "daemon/shepherd/shepherd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>

#include "base/size.h"
#include "exec/run_folder.h"
#include "exec/task.h"
#include "os/process.h"

namespace weft {
namespace {

void SignalAll(int signal) {
  for (const pid_t pid : Descendants(getpid())) kill(pid, signal);
}

std::string LocalTime() {
  const time_t now = time(nullptr);
  tm parts{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%FT%T", localtime_r(&now, &parts))};
}

int64_t Micros(const timeval& time) { return (time.tv_sec * 1'000'000) + time.tv_usec; }

}  // namespace

Shepherd::Shepherd(v1::ShepherdSpec spec)
    : spec_(std::move(spec)),
      job_group_(spec_.cgroups(), spec_.cgroup_name()),
      step_group_(spec_.cgroups(), spec_.cgroup_name() + "/batch") {}

absl::Status Shepherd::Start() {
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&handled, signal);
  sigprocmask(SIG_BLOCK, &handled, nullptr);
  signals_ = Fd(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (!signals_ || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
      pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    return SystemError("cannot set up the shepherd");
  }
  launch_errors_ = Fd(ends[0]);
  const Fd complaint(ends[1]);

  WEFT_RETURN_IF_ERROR(
      job_group_.Create(spec_.memory_bytes(), {spec_.cpus().begin(), spec_.cpus().end()}));
  WEFT_RETURN_IF_ERROR(job_group_.AllowChildren());
  WEFT_RETURN_IF_ERROR(step_group_.Create(0, {}));
  const pid_t child = step_group_.Fork();
  if (child < 0) return SystemError("cannot fork");
  if (child == 0) {
    close(kControlFd);
    absl::Status status = step_group_.Enter();
    if (status.ok()) status = ExecuteTask(spec_);
    WriteAll(complaint.get(), status.message()).IgnoreError();
    _exit(1);
  }
  script_ = child;
  return absl::OkStatus();
}

bool Shepherd::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid != script_) continue;
    script_ = 0;
    result_.set_exit_code(WIFEXITED(status) ? WEXITSTATUS(status) : 0);
    result_.set_signal(WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    // What a script leaves behind is killed at once, unless it has been promised time to save its
    // work.
    if (!kill_at_) kill_at_ = Clock::now();
  }
  return pid == 0;
}

void Shepherd::AwaitEvent() {
  constexpr int kKillAgainMillis = 20;  // A process may fork as it is being killed.
  int timeout = -1;
  if (kill_at_) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(*kill_at_ - Clock::now()).count();
    if (left <= 0) {
      step_group_.Kill();
      SignalAll(SIGKILL);
    }
    timeout = left <= 0 ? kKillAgainMillis : static_cast<int>(std::min<int64_t>(left, INT32_MAX));
  }
  std::array<pollfd, 2> sources = {{{signals_.get(), POLLIN, 0}, {kControlFd, POLLIN, 0}}};
  poll(sources.data(), sources.size(), timeout);
  for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
    v1::ShepherdCommand command;
    command.set_cause("DUE TO NODE SHUTDOWN");
    if (signal.ssi_signo != SIGCHLD) Stop(command);
  }
  // First, so that a script that ended by itself is not said to have been stopped.
  Reap();
  while (const auto command = ReceiveCommand(kControlFd)) Obey(*command);
}

void Shepherd::Obey(const v1::ShepherdCommand& command) {
  switch (command.kind()) {
    case v1::ShepherdCommand::STOP:
      return Stop(command);
    case v1::ShepherdCommand::SUSPEND:
    case v1::ShepherdCommand::RESUME:
      return SetSuspended(command.kind() == v1::ShepherdCommand::SUSPEND);
    case v1::ShepherdCommand::SIGNAL:
      if (command.scope() == v1::SIGNAL_SCOPE_EVERYTHING) return SignalAll(command.signal());
      if (command.scope() == v1::SIGNAL_SCOPE_BATCH_SHELL) {
        if (script_ != 0) kill(script_, command.signal());
        return;
      }
      return Note(absl::StrCat("warning: signal ", command.signal(),
                               " is for the job's steps, and none is running. To send it to ",
                               "the batch script, use --signal=B:... or scancel --batch"));
    default:
      return;
  }
}

void Shepherd::Stop(const v1::ShepherdCommand& command) {
  const Clock::time_point deadline =
      Clock::now() + Duration(command.has_kill_wait() ? command.kill_wait() : spec_.kill_wait());
  const bool first = !kill_at_;
  kill_at_ = std::min(kill_at_.value_or(deadline), deadline);
  if (!first) return;
  result_.set_stopped(true);
  Note(absl::StrCat("error: *** JOB ", spec_.job(), " ON ", spec_.node(), " CANCELLED AT ",
                    LocalTime(), command.cause().empty() ? "" : " ", command.cause(), " ***"));
  // Parents first, so that a shell does not go on to its next line when its child dies.
  SignalAll(SIGTERM);
  SetSuspended(false);
  SignalAll(SIGCONT);
}

void Shepherd::SetSuspended(bool suspended) {
  if (std::exchange(suspended_, suspended) == suspended || step_group_.Freeze(suspended)) return;
  // Twice, for those that were forked during the first round.
  for (int round = 0; round < 2; ++round) SignalAll(suspended ? SIGSTOP : SIGCONT);
}

void Shepherd::Note(Text message) const { AppendToLog(spec_, absl::StrCat("weft: ", message)); }

void Shepherd::Measure() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto [user, system] =
      step_group_.CpuMicros().value_or(std::pair(Micros(usage.ru_utime), Micros(usage.ru_stime)));
  result_.set_user_cpu_micros(user);
  result_.set_system_cpu_micros(system);
  result_.set_peak_memory_bytes(step_group_.PeakMemory().value_or(usage.ru_maxrss * 1024));
  result_.set_out_of_memory(step_group_.SawOomKill());
}

v1::RunResult Shepherd::Run() {
  if (const absl::Status started = Start(); started.ok()) {
    while (Reap()) AwaitEvent();
    result_.set_launch_error(ReadAll(launch_errors_.get()).value_or(""));
    Measure();
  } else {
    result_.set_exit_code(1);
    result_.set_launch_error(std::string(started.message()));
  }
  if (!result_.launch_error().empty()) Note("error: " + result_.launch_error());
  if (result_.out_of_memory()) {
    const Mib limit(spec_.memory_bytes() / Mib(1).bytes());
    Note(absl::StrCat("error: Detected oom-kill event(s) in StepId=", spec_.job(),
                      ".batch: a process was killed when ",
                      limit > Mib() ? "the job reached its memory limit of " + FormatSize(limit)
                                    : "the node ran out of memory"));
  }
  step_group_.Remove();
  job_group_.Remove();
  result_.set_end_time(UnixSeconds(Now()));
  return result_;
}

}  // namespace weft
