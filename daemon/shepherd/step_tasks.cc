#include "daemon/shepherd/step_tasks.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "codec/job.h"
#include "exec/task.h"

namespace weft {
namespace {

// Clear of the low numbers that wrapper scripts use for themselves.
constexpr int kPmiFd = 100;

template <typename Words>
void SetAll(const Words& words, Variables& variables) {
  for (const std::string& word : words)
    variables[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
}

// The task's ends: standard input, output and error, and PMI.
using Ends = std::array<Fd, 4>;

absl::Status Connect(Fd& ours, Fd& theirs, bool we_write, const v1::Identity& owner) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  ours = Fd(ends.at(we_write ? 1 : 0));
  theirs = Fd(ends.at(we_write ? 0 : 1));
  // So that the task can open /dev/stdout.
  if (geteuid() == 0 && fchown(theirs.get(), owner.uid(), owner.gid()) != 0)
    return SystemError("cannot hand a pipe over");
  return fcntl(ours.get(), F_SETFL, O_NONBLOCK) == 0 ? absl::OkStatus()
                                                     : SystemError("cannot make a pipe");
}

absl::Status ConnectTerminal(RunningTask& task, Ends& ends, const v1::Identity& owner) {
  int master = -1;
  int slave = -1;
  if (openpty(&master, &slave, nullptr, nullptr, nullptr) != 0)
    return SystemError("cannot make a terminal");
  const Fd ours(master);
  const Fd theirs(slave);
  const auto copy = [](const Fd& fd) { return Fd(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0)); };
  task.input = copy(ours);
  task.output = copy(ours);
  task.on_terminal = true;
  for (size_t i = 0; i < 3; ++i) ends.at(i) = copy(theirs);
  const bool ready = fcntl(master, F_SETFL, O_NONBLOCK) == 0 &&
                     fchown(slave, owner.uid(), static_cast<gid_t>(-1)) == 0;
  return ready ? absl::OkStatus() : SystemError("cannot make a terminal");
}

absl::Status ConnectPmi(Fd& ours, Fd& theirs) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  ours = Fd(ends[0]);
  theirs = Fd(ends[1]);
  return fcntl(ours.get(), F_SETFL, O_NONBLOCK) == 0 ? absl::OkStatus()
                                                     : SystemError("cannot make a socket");
}

[[noreturn]] void BecomeTask(const Cgroup& group, const Ends& ends, bool on_terminal,
                             const Task& task, const std::string& node) {
  constexpr std::array<int, 4> kTargets = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, kPmiFd};
  for (size_t i = 0; i < ends.size(); ++i) {
    if (ends.at(i) && dup2(ends.at(i).get(), kTargets.at(i)) >= 0)
      fcntl(kTargets.at(i), F_SETFD, 0);
  }
  absl::Status status = group.Enter();
  if (on_terminal && (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0))
    status.Update(SystemError("cannot take the terminal"));
  if (status.ok()) status = ExecuteTask(task);
  WriteAll(STDERR_FILENO, absl::StrCat("weft: error: ", node, ": ", status.message(), "\n"))
      .IgnoreError();
  _exit(absl::IsNotFound(status) ? ENOENT : 1);
}

}  // namespace

void SetWindow(int terminal, uint32_t rows, uint32_t columns) {
  const winsize size{.ws_row = static_cast<uint16_t>(rows),
                     .ws_col = static_cast<uint16_t>(columns)};
  ioctl(terminal, TIOCSWINSZ, &size);
}

TaskStarter::TaskStarter(const v1::ShepherdSpec& spec, const v1::StepStart& start)
    : spec_(spec), start_(start) {
  const auto environment = Decode<Environment>(start.environment());
  variables_ = InheritVariables(environment.variables);
  std::erase_if(variables_, [](const auto& variable) {
    return variable.first.starts_with("PMI_");
  });  // Of an outer step.
  SetAll(
      start.preserve_job_variables() ? spec.environment().variables() : spec.step().own_variables(),
      variables_);
  variables_.try_emplace("TMPDIR", "/tmp");
  codec::Get(spec.step().sockets(), sockets_);
  codec::Get(spec.step().cores(), cores_);
  codec::Get(spec.step().domains(), domains_);
  Launch policy;
  codec::Get(spec.step().propagated_limits(), policy.propagated_limits);
  codec::Get(spec.step().withheld_limits(), policy.withheld_limits);
  limits_ = PropagatedLimits(policy, environment);
}

std::vector<std::string> TaskStarter::VariablesOf(const v1::NodeSpec& node, int local_id,
                                                  const std::vector<std::string>& more) const {
  Variables variables = variables_;
  SetAll(node.variables(), variables);
  SetAll(more, variables);
  const std::string rank = absl::StrCat(node.ranks(local_id));
  variables["SLURM_PROCID"] = rank;
  variables["SLURM_LOCALID"] = absl::StrCat(local_id);
  if (const auto each = static_cast<int>(spec_.step().gpus_per_task());
      each > 0 && (local_id + 1) * each <= node.gpus_size()) {
    const auto first = node.gpus().begin() + (static_cast<ptrdiff_t>(local_id) * each);
    SetVisibleGpus(IndexSet::From({first, first + each}), variables);
  }
  if (start_.offer_pmi()) {
    const v1::PmixJob& job = spec_.step().pmix();
    variables.insert({{"PMI_FD", absl::StrCat(kPmiFd)},
                      {"PMI_RANK", rank},
                      {"PMI_SIZE", absl::StrCat(job.size())},
                      {"PMI_JOBID", job.name()}});
  }
  return JoinVariables(variables);
}

absl::StatusOr<std::vector<uint32_t>> TaskStarter::CpusOf(const v1::NodeSpec& node,
                                                          int local_id) const {
  const v1::CpuBinding& binding = start_.binding();
  std::vector<uint32_t> cpus(node.cpus().begin(), node.cpus().end());
  const auto each = static_cast<int>(spec_.step().ids_per_task());
  if (cpus.empty()) return cpus;
  if (binding.kind() == v1::CpuBinding::LISTED && !binding.listed().empty()) {
    WEFT_ASSIGN_OR_RETURN(const IndexSet listed,
                          IndexSet::Parse(binding.listed(local_id % binding.listed_size())));
    const IndexSet own = IndexSet::From(cpus);
    if (!listed.Minus(own).empty())
      return Invalid("--cpu-bind names CPUs ", listed.ToRanges(), ", and on ", node.name(),
                     " the step has ", own.ToRanges());
    std::erase_if(cpus, [&listed](uint32_t cpu) { return !listed.Contains(cpu); });
    return cpus;
  }
  const auto over_sockets = static_cast<CpuOrder>(binding.over_sockets());
  const auto over_cores = static_cast<CpuOrder>(binding.over_cores());
  const bool by_itself = each * node.ranks_size() == node.cpus_size() ||
                         over_sockets != CpuOrder::kBlock || over_cores != CpuOrder::kBlock;
  if (binding.kind() == v1::CpuBinding::NONE ||
      (binding.kind() == v1::CpuBinding::AUTO && !by_itself))
    return cpus;
  const Cpus dealt = DealCpus(cpus, each, sockets_, over_sockets, cores_, over_cores);
  Cpus own;
  for (int i = 0; i < each; ++i) own.push_back(dealt[((local_id * each) + i) % node.cpus_size()]);
  if (binding.kind() != v1::CpuBinding::SOCKETS && binding.kind() != v1::CpuBinding::DOMAINS)
    return own;
  return Widen(own, cpus, binding.kind() == v1::CpuBinding::SOCKETS ? sockets_ : domains_);
}

absl::StatusOr<RunningTask> TaskStarter::Start(
    Cgroup& group, const v1::NodeSpec& node, int local_id, const v1::TaskStart& task,
    const std::vector<std::string>& more_variables) const {
  RunningTask running{.rank = node.ranks(local_id)};
  const auto& command = task.command().empty() ? start_.command() : task.command();
  if (command.empty()) return Invalid("task ", running.rank, " has no command");
  WEFT_ASSIGN_OR_RETURN(const std::vector<uint32_t> cpus, CpusOf(node, local_id));
  Ends ends;
  if (start_.terminal() && running.rank == 0) {
    WEFT_RETURN_IF_ERROR(ConnectTerminal(running, ends, spec_.identity()));
    SetWindow(running.input.get(), start_.rows(), start_.columns());
  } else {
    if (task.input().empty())
      WEFT_RETURN_IF_ERROR(Connect(running.input, ends[0], true, spec_.identity()));
    if (task.output().empty())
      WEFT_RETURN_IF_ERROR(Connect(running.output, ends[1], false, spec_.identity()));
    // Even where a file replaces it, for the news that the file cannot be opened.
    WEFT_RETURN_IF_ERROR(Connect(running.error, ends[2], false, spec_.identity()));
  }
  if (start_.offer_pmi()) WEFT_RETURN_IF_ERROR(ConnectPmi(running.pmi, ends[3]));

  running.pid = group.Fork();
  if (running.pid < 0) return SystemError("cannot fork");
  if (running.pid > 0) return running;
  const Environment environment{.variables = VariablesOf(node, local_id, more_variables),
                                .umask = start_.environment().umask(),
                                .limits = limits_};
  const std::string report =
      absl::StrCat("cpu-bind: ", node.name(), ", task ", running.rank, ": ",
                   cpus.empty() ? "not pinned, since this node is only stood in for"
                                : "CPUs " + IndexSet::From(cpus).ToRanges(),
                   "\n");
  BecomeTask(group, ends, running.on_terminal,
             {spec_.identity(),
              {command.begin(), command.end()},
              Encode(environment),
              start_.work_dir(),
              task.input(),
              task.output(),
              task.error(),
              start_.append_output(),
              cpus,
              start_.binding().verbose() ? report : "",
              spec_.task_prolog()},
             node.name());
}

}  // namespace weft
