#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>

#include "base/signal_names.h"
#include "cli/client/allocation.h"
#include "cli/client/threads.h"
#include "cli/commands.h"
#include "cli/options/cli_filter.h"
#include "cli/options/components.h"
#include "cli/slurm/srun/x11_display.h"
#include "node/job_environment.h"
#include "os/file.h"
#include "os/process.h"
#include "os/users.h"

namespace weft {
namespace {

struct SallocRequest {
  JobOptions job;
  Words command;
  CliFilter filter;
  std::optional<Duration> immediate;
  std::optional<int> kill_signal;
  bool no_shell = false;
  bool quiet = false;
  bool bell = false;
  std::string x11;
  Options options;
};

// Read by the signal handler and the keepalive thread. Zero while no command runs.
std::atomic<pid_t> command_pid = 0;

void PassOn(int signal) {
  // The terminal sends the keyboard's signals to the command itself.
  if (const pid_t pid = command_pid; pid != 0 && signal != SIGINT && signal != SIGQUIT)
    kill(pid, signal);
}

void AddOptions(Options& options, SallocRequest& request) {
  // An interactive shell ignores SIGTERM.
  static const Text usual_signal = isatty(STDIN_FILENO) != 0 ? "HUP" : "TERM";
  options = {
      ImmediateOption(request.immediate),
      {"no-shell", 0, "", "Run nothing, and leave the allocation for `srun --jobid`",
       SetFlag(request.no_shell)},
      {"kill-command", 'K', "[SIGNAL]",
       "Send this signal to the command if the allocation is revoked",
       [&](Text v) {
         return Assign(ParseSignal(v.empty() ? usual_signal : v), request.kill_signal);
       },
       "KILL_CMD"},
      {"bell", 0, "", "Ring the terminal's bell when the allocation is granted",
       SetFlag(request.bell), "BELL"},
      {"no-bell", 0, "", "Do not", SetFlag(request.bell, false), "NO_BELL"},
      {"quiet", 'Q', "", "Print nothing but errors", SetFlag(request.quiet)},
      {"verbose", 'v', "", "Print the progress of the allocation", SetFlag(request.quiet, false)},
      X11Option(request.x11),
      Unsupported("get-user-env", 0, "[MODE]",
                  "the command runs in this environment; for a login's, run bash -l"),
  };
  AddJobOptions(options, request.job);
  AddOwnerOptions(options, request.job);
  OptionNamed(options, "propagate") =
      Noted("propagate", 0, "[LIMITS]", "give it to srun, which starts the tasks",
            request.job.submission.spec.warnings);
  AddHelp(options,
          {"[OPTION]... [COMMAND [ARGUMENT]...]",
           "Holds an allocation while a command, by default your shell, runs on this host. Use "
           "srun within it to start tasks on the nodes."},
          'h');
}

absl::StatusOr<pid_t> StartCommand(const SallocRequest& request, const HeldJob& held) {
  WEFT_ASSIGN_OR_RETURN(const Environment environment, CaptureEnvironment(request.job));
  Variables variables = InheritVariables(environment.variables);
  SetJobVariables(held.job(), held.header(), variables);
  for (const Job& component : held.components())
    SetComponentVariables(component, held.header(), variables);
  // It is srun that forwards the connections, for each step.
  if (!request.x11.empty()) variables["SLURM_X11"] = request.x11;
  variables.try_emplace("SHELL", FindUser(Uid(getuid())).shell);
  const StepDefaults& defaults = held.header().step_defaults;
  Words command = request.command;
  if (command.empty() && defaults.interactive_step) {
    command = {"/bin/sh", "-c", "exec \"$0\" srun " + defaults.interactive_options,
               ProgramDirectory() + "/weft"};
  } else if (command.empty()) {
    command = {variables["SHELL"]};
  }
  if (chdir(held.job().spec->work_dir.c_str()) != 0) return SystemError(held.job().spec->work_dir);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, command.front().c_str(), nullptr, nullptr, Pointers(command).data(),
                   Pointers(JoinVariables(variables)).data());
  if (error != 0) return SpawnError("Unable to exec command " + command.front(), error);
  return pid;
}

absl::StatusOr<int> RunCommand(const SallocRequest& request, const HeldJob& held) {
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    std::ignore = std::signal(signal, PassOn);
  WEFT_ASSIGN_OR_RETURN(command_pid, StartCommand(request, held));
  // By default an interactive shell gets no signal, so that its user does not lose their work.
  const int kill_signal = request.kill_signal.value_or(isatty(STDIN_FILENO) != 0 ? 0 : SIGTERM);
  absl::Status keepalive = held.StartKeepalive([kill_signal](const Job& job) {
    const bool timed_out =
        job.state == JobState::kTimeout || job.attempt->outcome == JobState::kTimeout;
    const std::string news =
        timed_out
            ? absl::StrCat("Job ", job.id.value(),
                           " has exceeded its time limit and its allocation has been revoked.")
            : absl::StrCat("Job allocation ", job.id.value(), " has been revoked.");
    WriteAll(STDERR_FILENO, absl::StrCat("salloc: ", news, "\n")).IgnoreError();
    if (const pid_t pid = command_pid; pid != 0 && kill_signal != 0) kill(pid, kill_signal);
  });
  if (!keepalive.ok()) {
    // The allocation is about to be released, so end the command. An interactive shell would ignore
    // SIGTERM.
    kill(command_pid, SIGHUP);
    return keepalive;
  }
  int status = 0;
  while (waitpid(command_pid, &status, 0) < 0 && errno == EINTR) {
  }
  command_pid = 0;
  return WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
}

absl::StatusOr<int> Allocate(std::deque<SallocRequest>& components) {
  // The last component has all the options for salloc itself.
  SallocRequest& request = components.back();
  JobOptions& job = components.front().job;
  if (!request.x11.empty()) WEFT_RETURN_IF_ERROR(FindDisplay().status());
  if (request.no_shell && !request.command.empty()) return Invalid("--no-shell runs no command");
  for (SallocRequest& component : components) {
    WEFT_RETURN_IF_ERROR(FinishJobOptions(component.job));
    JobSpec& spec = component.job.submission.spec;
    spec.attended = !request.no_shell;
    if (spec.name.empty() && request.no_shell) spec.name = "no-shell";
    if (spec.name.empty()) {
      const bool has_name =
          !request.command.empty() && ConfiguredInterface().names_salloc_after_command;
      spec.name = has_name ? BaseName(request.command.front()) : "interactive";
    }
    if (&component.job != &job) AddComponent(component.job, job);
  }
  const auto say = [&request](const auto&... parts) {
    if (!request.quiet) Say(absl::StrCat(parts...));
  };
  WEFT_RETURN_IF_ERROR(AssumeOwner(request.job));
  Client client;
  if (request.quiet) client.BeQuiet();
  bool queued = false;
  const auto say_queued = [&](const JobView& view) {
    queued = true;
    say("Pending job allocation ", view.job.id.value());
    say("job ", view.job.id.value(), " queued and waiting for resources (", view.reason, ")");
  };
  WEFT_ASSIGN_OR_RETURN(const HeldJob held,
                        WithContext("Job submit/allocate failed",
                                    HeldJob::Acquire(client, job, request.immediate, say_queued)));
  const uint32_t id = held.job().id.value();
  if (queued) say("job ", id, " has been allocated resources");
  if (request.bell && (queued || isatty(STDERR_FILENO) != 0))
    WriteAll(STDERR_FILENO, "\a").IgnoreError();
  say("Granted job allocation ", id);
  for (const Job& component : held.components()) {
    if (component.attempt && held.header().interface().salloc_names_ready_nodes)
      say("Nodes ", component.attempt->allocation->HostList(), " are ready for job");
  }
  request.filter.AfterSubmit(held.job().id);
  if (request.no_shell) return 0;
  absl::StatusOr<int> status = RunCommand(request, held);
  say("Relinquishing job allocation ", id);
  held.Release(client, status.value_or(1));
  return status;
}

}  // namespace

int Salloc(const Words& words) {
  // A ':' after the command's name belongs to the command, as in `salloc mpirun a : b`.
  SallocRequest first_reading;
  AddOptions(first_reading.options, first_reading);
  const auto typed = SplitComponents(first_reading.options, words);
  if (!typed.ok()) return FailUsage(typed.status(), kUsageStatus);

  CarriedOptions carried;
  std::deque<SallocRequest> components;
  for (const Words& own_words : typed->options) {
    SallocRequest& request = components.emplace_back();
    request.command = typed->operands;
    request.job.submission.spec.submit_line = CommandLine(words);
    AddOptions(request.options, request);
    if (const absl::Status status = request.filter.SetDefaults(request.options, request.job);
        !status.ok())
      return Fail(status);
    absl::Status read = carried.BeginComponent(request.options);
    if (read.ok()) read = ApplyVariables(request.options, "SALLOC_");
    request.job.source = "the command line";
    if (read.ok()) read = ApplyOptions(request.options, own_words, Operands::kEndOptions).status();
    if (!read.ok()) return FailUsage(read, kUsageStatus);
    if (const absl::Status status =
            request.filter.BeforeSubmit(request.command, components.size() - 1);
        !status.ok())
      return Fail(status);
  }
  const absl::StatusOr<int> status = Allocate(components);
  return status.ok() ? *status : FailJob(status.status());
}

}  // namespace weft
