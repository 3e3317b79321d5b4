#include "daemon/shepherd/step_tasks.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_join.h"
#include "codec/job.h"
#include "exec/task.h"

namespace weft {
namespace {

template <typename Words>
void SetAll(const Words& words, Variables& variables) {
  for (const std::string& word : words)
    variables[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
}

spool::HookSpec HookOf(const std::string& program, Duration timeout) {
  spool::HookSpec hook;
  if (program.empty()) return hook;
  hook.add_programs(program);
  hook.set_timeout(timeout.count());
  return hook;
}

std::string HexMask(const Cpus& cpus) {
  std::vector<uint32_t> digits(cpus.empty() ? 1 : (std::ranges::max(cpus) / 4) + 1);
  for (const uint32_t cpu : cpus) digits[cpu / 4] |= 1U << (cpu % 4);
  std::string mask = "0x";
  for (const uint32_t digit : digits) mask.insert(2, 1, Text("0123456789ABCDEF")[digit]);
  return mask;
}

// The task's ends: standard input, output and error, and PMI.
using Ends = std::array<Fd, 4>;

absl::Status Connect(Fd& ours, Fd& theirs, bool we_write, const spool::Identity& owner) {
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

absl::Status ConnectTerminal(RunningTask& task, Ends& ends, const spool::Identity& owner) {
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

// The C library writes to a terminal line by line. This one passes every byte on unchanged.
absl::Status ConnectUnbuffered(Fd& ours, Fd& theirs, const spool::Identity& owner) {
  int master = -1;
  int slave = -1;
  termios raw{};
  cfmakeraw(&raw);
  if (openpty(&master, &slave, nullptr, &raw, nullptr) != 0)
    return SystemError("cannot make a terminal for --unbuffered");
  ours = Fd(master);
  theirs = Fd(slave);
  const bool ready = fcntl(master, F_SETFD, FD_CLOEXEC) == 0 &&
                     fcntl(slave, F_SETFD, FD_CLOEXEC) == 0 &&
                     fcntl(master, F_SETFL, O_NONBLOCK) == 0 &&
                     fchown(slave, owner.uid(), static_cast<gid_t>(-1)) == 0;
  return ready ? absl::OkStatus() : SystemError("cannot make a terminal for --unbuffered");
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

[[noreturn]] void BecomeTask(const Cgroup& group, const Ends& ends, bool on_terminal, Task task,
                             const std::string& node) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const Fd& end = ends.at(static_cast<size_t>(stream));
    if (end && dup2(end.get(), stream) >= 0) fcntl(stream, F_SETFD, 0);
  }
  task.pmi_socket = ends.back().get();
  absl::Status status = group.Enter();
  if (on_terminal && (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0))
    status.Update(SystemError("cannot take the terminal"));
  if (status.ok()) status = ExecuteTask(task);
  WriteAll(STDERR_FILENO, absl::StrCat("weft: error: ", node, ": ", status.message(), "\n"))
      .IgnoreError();
  _exit(absl::IsNotFound(status) ? ENOENT : absl::IsPermissionDenied(status) ? EACCES : 1);
}

absl::StatusOr<Cpus> CpusOfDomains(const v1::CpuBinding& binding, Text node, const Cpus& cpus,
                                   const CpuGroups& domains, int local_id) {
  const int in_turn = local_id % std::max(static_cast<int>(domains.size()), 1);
  WEFT_ASSIGN_OR_RETURN(const IndexSet chosen,
                        binding.listed().empty()
                            ? IndexSet::Of(static_cast<uint32_t>(in_turn))
                            : IndexSet::Parse(binding.listed(local_id % binding.listed_size())));
  Cpus own = CpusInGroups(cpus, domains, chosen);
  if (own.empty())
    return Invalid("--cpu-bind names the NUMA domains ", chosen.ToRanges(), ", and on ", node,
                   " the step has no CPU in them");
  return own;
}

}  // namespace

void SetWindow(int terminal, uint32_t rows, uint32_t columns) {
  const winsize size{.ws_row = static_cast<uint16_t>(rows),
                     .ws_col = static_cast<uint16_t>(columns)};
  ioctl(terminal, TIOCSWINSZ, &size);
}

TaskStarter::TaskStarter(const spool::ShepherdSpec& spec, const v1::StepStart& start,
                         const JobNamespace& job_namespace, TaskEpilogs& epilogs)
    : spec_(spec), start_(start), job_namespace_(job_namespace), epilogs_(epilogs) {
  const auto environment = Decode<Environment>(start.environment());
  Variables described;
  SetAll(
      start.preserve_job_variables() ? spec.environment().variables() : spec.step().own_variables(),
      described);
  variables_ = MergeStepVariables(environment.variables, described, start.preserve_job_variables());
  // Any PMI variables belong to the step from which this srun was started.
  std::erase_if(variables_,
                [](const auto& variable) { return variable.first.starts_with("PMI_"); });
  variables_.try_emplace("TMPDIR", "/tmp");
  codec::Get(spec.step().sockets(), sockets_);
  codec::Get(spec.step().cores(), cores_);
  codec::Get(spec.domains(), domains_);
  Launch policy;
  codec::Get(spec.step().propagated_limits(), policy.propagated_limits);
  codec::Get(spec.step().withheld_limits(), policy.withheld_limits);
  limits_ = PropagatedLimits(policy, environment);
}

std::vector<std::string> TaskStarter::VariablesOf(const spool::NodeSpec& node, int local_id,
                                                  const std::vector<std::string>& more,
                                                  const std::vector<VisibleGpu>& gpus) const {
  Variables variables = variables_;
  SetAll(node.variables(), variables);
  SetAll(more, variables);
  const std::string rank = absl::StrCat(node.ranks(local_id));
  variables["SLURM_PROCID"] = rank;
  variables["SLURM_LOCALID"] = absl::StrCat(local_id);
  SetVisibleGpus(gpus, variables);
  if (!node.cpus().empty()) {
    variables["SLURM_CPU_BIND_TYPE"] = "mask_cpu:";
    variables["SLURM_CPU_BIND_LIST"] = CpuMasksOn(node);
    variables["SLURM_CPU_BIND_VERBOSE"] = start_.binding().verbose() ? "verbose" : "quiet";
  }
  if (start_.offer_pmi()) {
    const spool::PmixJob& job = spec_.step().pmix();
    variables.insert({{"PMI_FD", absl::StrCat(kPmiFd)},
                      {"PMI_RANK", rank},
                      {"PMI_SIZE", absl::StrCat(job.size())},
                      {"PMI_JOBID", job.name()}});
  }
  return JoinVariables(variables);
}

absl::StatusOr<std::vector<uint32_t>> TaskStarter::CpusOf(const spool::NodeSpec& node,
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
  if (binding.kind() == v1::CpuBinding::LISTED_DOMAINS)
    return CpusOfDomains(binding, node.name(), cpus, domains_, local_id);
  const auto over_sockets = static_cast<CpuOrder>(binding.over_sockets());
  const auto over_cores = static_cast<CpuOrder>(binding.over_cores());
  const bool by_itself = each * node.ranks_size() == node.cpus_size() ||
                         over_sockets != CpuOrder::kBlock || over_cores != CpuOrder::kBlock;
  if (binding.kind() == v1::CpuBinding::NONE ||
      (binding.kind() == v1::CpuBinding::AUTO && !by_itself))
    return cpus;
  const Cpus dealt = DealCpus(cpus, each, sockets_, over_sockets, cores_, over_cores);
  if (binding.kind() == v1::CpuBinding::CORES && over_cores == CpuOrder::kBlock &&
      over_sockets == CpuOrder::kBlock)
    return CoresOfTask(cpus, each, node.ranks_size(), local_id, cores_);
  Cpus own;
  for (int i = 0; i < each; ++i) own.push_back(dealt[((local_id * each) + i) % node.cpus_size()]);
  if (binding.kind() == v1::CpuBinding::CORES) return Widen(own, cpus, cores_);
  if (binding.kind() != v1::CpuBinding::SOCKETS && binding.kind() != v1::CpuBinding::DOMAINS)
    return own;
  return Widen(own, cpus, binding.kind() == v1::CpuBinding::SOCKETS ? sockets_ : domains_);
}

const std::string& TaskStarter::CpuMasksOn(const spool::NodeSpec& node) const {
  std::string& masks = cpu_masks_[&node];
  for (int local_id = masks.empty() ? 0 : node.ranks_size(); local_id < node.ranks_size();
       ++local_id) {
    const Cpus cpus = LimitThreads(CpusOf(node, local_id).value_or(Cpus()),
                                   start_.binding().threads_per_core(), cores_);
    absl::StrAppend(&masks, local_id == 0 ? "" : ",", HexMask(cpus));
  }
  return masks;
}

absl::StatusOr<Task> TaskStarter::Describe(const spool::NodeSpec& node, int local_id,
                                           const v1::TaskStart& start,
                                           const std::vector<std::string>& more_variables) const {
  const auto& command = start.command().empty() ? start_.command() : start.command();
  if (command.empty()) return Invalid("task ", start.rank(), " has no command");
  Task task{.options = &start_.options(),
            .identity = spec_.identity(),
            .command = {command.begin(), command.end()},
            .work_dir = start_.work_dir(),
            .input = start.input(),
            .output = start.output(),
            .error = start.error(),
            .append_output = start_.append_output(),
            .prolog = spec_.task_prolog(),
            .nice = spec_.nice(),
            .container_runtime = spec_.container_runtime()};
  task.own_prolog = HookOf(start_.task_prolog(), std::chrono::days(365));
  task.own_epilog = HookOf(start_.task_epilog(), Duration(10));
  WEFT_ASSIGN_OR_RETURN(task.cpus, CpusOf(node, local_id));
  task.cpus = LimitThreads(task.cpus, start_.binding().threads_per_core(), cores_);
  const std::string whose = absl::StrCat(node.name(), ", task ", start.rank(), ": ");
  if (start_.binding().verbose())
    absl::StrAppend(&task.log_preamble, "cpu-bind: ", whose,
                    task.cpus.empty() ? "not pinned, since this node is only stood in for"
                                      : "CPUs " + IndexSet::From(task.cpus).ToRanges(),
                    "\n");
  WEFT_RETURN_IF_ERROR(BindMemory(spec_, static_cast<uint32_t>(local_id), task));

  std::vector<VisibleGpu> gpus;
  for (const spool::GpuSpec& gpu : node.gpus())
    gpus.push_back({gpu.name(), gpu.ordinal(), IndexSet::Parse(gpu.cpus()).value_or(IndexSet()),
                    gpu.variables(), gpu.has_task() ? std::optional(gpu.task()) : std::nullopt});
  WEFT_ASSIGN_OR_RETURN(const GpuBinding binding, ParseGpuBinding(task.options->gpu_binding()));
  WEFT_ASSIGN_OR_RETURN(gpus,
                        GpusOfTask(binding, gpus,
                                   {static_cast<uint32_t>(local_id), IndexSet::From(task.cpus),
                                    spec_.step().gpus_per_task()}));
  if (binding.verbose)
    absl::StrAppend(
        &task.log_preamble, "gpu-bind: ", whose, "GPUs ",
        absl::StrJoin(gpus, ",",
                      [](std::string* text, const VisibleGpu& gpu) { *text += gpu.name; }),
        "\n");
  task.environment =
      Encode(Environment{.variables = VariablesOf(node, local_id, more_variables, gpus),
                         .umask = start_.environment().umask(),
                         .limits = limits_});
  job_namespace_.ApplyTo(node.name(), task);
  return task;
}

absl::StatusOr<RunningTask> TaskStarter::Start(
    Cgroup& group, const spool::NodeSpec& node, int local_id, const v1::TaskStart& task,
    const std::vector<std::string>& more_variables) const {
  RunningTask running{.rank = node.ranks(local_id)};
  WEFT_ASSIGN_OR_RETURN(const Task described, Describe(node, local_id, task, more_variables));
  Ends ends;
  if (start_.terminal() && running.rank == 0) {
    WEFT_RETURN_IF_ERROR(ConnectTerminal(running, ends, spec_.identity()));
    SetWindow(running.input.get(), start_.rows(), start_.columns());
  } else {
    if (task.input().empty())
      WEFT_RETURN_IF_ERROR(Connect(running.input, ends[0], true, spec_.identity()));
    if (task.output().empty())
      WEFT_RETURN_IF_ERROR(start_.unbuffered()
                               ? ConnectUnbuffered(running.output, ends[1], spec_.identity())
                               : Connect(running.output, ends[1], false, spec_.identity()));
    // The pipe is made even if a file will replace it, to carry the error if that file cannot be
    // opened.
    WEFT_RETURN_IF_ERROR(Connect(running.error, ends[2], false, spec_.identity()));
  }
  if (start_.offer_pmi()) WEFT_RETURN_IF_ERROR(ConnectPmi(running.pmi, ends[3]));

  running.pid = group.Fork();
  if (running.pid < 0) return SystemError("cannot fork");
  if (running.pid == 0) BecomeTask(group, ends, running.on_terminal, described, node.name());
  epilogs_.Follow(running.pid, node, described);
  return running;
}

}  // namespace weft
