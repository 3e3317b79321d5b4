#include "exec/task.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <vector>

#include "absl/strings/escaping.h"
#include "exec/hook.h"
#include "os/descriptors.h"
#include "os/file.h"
#include "os/output_folder.h"
#include "os/privileges.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {
namespace {

constexpr Text kNull = "/dev/null";

// A limit above the node's hard limit is lowered to it, with a note for the job's log.
void SetLimits(const v1::Environment& environment, std::string& notes) {
  for (const v1::ResourceLimit& wanted : environment.limits()) {
    const std::optional<int> resource = LimitResource(wanted.name());
    rlimit limit{};
    if (!resource || getrlimit(*resource, &limit) != 0) continue;
    limit.rlim_cur = std::min<rlim_t>(wanted.soft(), limit.rlim_max);
    if (setrlimit(*resource, &limit) != 0 || limit.rlim_cur != wanted.soft()) {
      absl::StrAppend(&notes, "weft: warning: the ulimit ", wanted.name(),
                      " is held to this node's ", limit.rlim_max, "\n");
    }
  }
}

absl::Status Pin(const Task& task) {
  if (task.cpus.empty()) return absl::OkStatus();
  std::vector<cpu_set_t> set((*std::ranges::max_element(task.cpus) / CPU_SETSIZE) + 1);
  const size_t size = set.size() * sizeof(cpu_set_t);
  for (const uint32_t cpu : task.cpus) CPU_SET_S(cpu, size, set.data());
  return sched_setaffinity(0, size, set.data()) == 0 ? absl::OkStatus()
                                                     : SystemError("cannot pin the job's cores");
}

absl::Status PlaceMemory(const Task& task) {
  if (task.numa_nodes.empty()) return absl::OkStatus();
  constexpr uint32_t kBits = sizeof(uintptr_t) * CHAR_BIT;
  std::vector<uintptr_t> mask((task.numa_nodes.back() / kBits) + 2);
  task.numa_nodes.ForEach(
      [&mask](uint32_t node) { mask[node / kBits] |= uintptr_t{1} << (node % kBits); });
  const bool placed =
      syscall(SYS_set_mempolicy, task.only_prefers_numa_nodes ? MPOL_PREFERRED : MPOL_BIND,
              mask.data(), mask.size() * kBits) == 0;
  return placed || errno == ENOSYS
             ? absl::OkStatus()
             : SystemError("cannot bind the job's memory");  // Without NUMA there is one node.
}

// With autogroups the kernel divides the CPU among sessions first, so the session's nice value is
// set too.
absl::Status BeNice(int32_t nice) {
  if (nice <= 0 || nice <= getpriority(PRIO_PROCESS, 0)) return absl::OkStatus();
  if (const auto group = Open("/proc/self/autogroup", O_WRONLY); group.ok())
    WriteAll(group->get(), absl::StrCat(nice)).IgnoreError();
  return setpriority(PRIO_PROCESS, 0, nice) == 0 ? absl::OkStatus()
                                                 : SystemError("cannot set the nice value");
}

absl::Status Redirect(const Task& task, int target, const std::string& path, int flags) {
  if (path.empty()) return absl::OkStatus();
  auto fd = Open(path, flags, DEFFILEMODE);
  if (absl::IsNotFound(fd.status()) && (flags & O_CREAT) != 0) {
    WEFT_RETURN_IF_ERROR(MakeOutputFolder(path, task.work_dir));
    fd = Open(path, flags, DEFFILEMODE);
  }
  if (!fd.ok()) return {fd.status().code(), absl::StrCat("cannot open ", fd.status().message())};
  return dup2(fd->get(), target) == target ? absl::OkStatus() : SystemError(path);
}

absl::Status OpenStreams(const Task& task) {
  // Always O_APPEND, so that the shepherd's notes and the job's lines do not overwrite each other.
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (task.append_output ? 0 : O_TRUNC);
  WEFT_RETURN_IF_ERROR(Redirect(task, STDERR_FILENO, task.error, flags));
  if (task.output != task.error || task.output.empty()) {
    WEFT_RETURN_IF_ERROR(Redirect(task, STDOUT_FILENO, task.output, flags));
  } else if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
    return SystemError(task.output);
  }
  return Redirect(task, STDIN_FILENO, task.input, O_RDONLY);
}

}  // namespace

absl::Status BindMemory(const spool::ShepherdSpec& spec, uint32_t local_id, Task& task) {
  WEFT_ASSIGN_OR_RETURN(const MemoryBinding parsed,
                        ParseMemoryBinding(task.options->memory_binding()));
  NumaNodes machine{{spec.domain_ids().begin(), spec.domain_ids().end()}};
  for (const std::string& cpus : spec.domains())
    machine.cpus.push_back(IndexSet::Parse(cpus).value_or(IndexSet()));
  WEFT_ASSIGN_OR_RETURN(task.numa_nodes, NumaNodesOfTask(parsed, machine, local_id, task.cpus));
  task.only_prefers_numa_nodes = parsed.prefer;
  if (parsed.verbose)
    absl::StrAppend(
        &task.log_preamble, "mem-bind: local task ", local_id, ": ",
        task.numa_nodes.empty() ? "not bound" : "NUMA nodes " + task.numa_nodes.ToRanges(), "\n");
  return absl::OkStatus();
}

absl::Status BecomeUser(const spool::Identity& identity) {
  const uid_t uid = identity.uid();

  if (geteuid() != 0) {
    return uid == geteuid()
               ? absl::OkStatus()
               : Denied("this node's agent is not root, so it runs only its own user's jobs");
  }
  return AssumeUser(Uid(uid), Gid(identity.gid()),
                    {identity.groups().begin(), identity.groups().end()});
}

void UnblockSignals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

absl::Status ExecuteTask(const Task& task) {
  std::vector<std::string> variables(task.environment.variables().begin(),
                                     task.environment.variables().end());
  variables.push_back(absl::StrCat("SLURM_TASK_PID=", getpid()));
  std::vector<std::string> command = task.command;
  if (task.options != nullptr && task.options->has_container()) {
    command.insert(command.begin(),
                   {ProgramDirectory() + "/weft-container", task.container_runtime});
    variables.push_back(
        absl::StrCat(kContainerVariable, "=",
                     absl::Base64Escape(task.options->container().SerializeAsString())));
  }
  const std::vector<char*> arguments = Pointers(command);

  UnblockSignals();
  setsid();
  WEFT_RETURN_IF_ERROR(Pin(task));
  WEFT_RETURN_IF_ERROR(PlaceMemory(task));
  WEFT_RETURN_IF_ERROR(BeNice(task.nice));
  if (task.mounts != nullptr) WEFT_RETURN_IF_ERROR(task.mounts->Enter());
  // This comes last, because the code above may have had a descriptor with the same number.
  if (task.pmi_socket >= 0 && (dup2(task.pmi_socket, kPmiFd) < 0 || fcntl(kPmiFd, F_SETFD, 0) != 0))
    return SystemError("cannot pass the PMI socket");
  WEFT_RETURN_IF_ERROR(BecomeUser(task.identity));
  umask(task.environment.umask());
  WEFT_RETURN_IF_ERROR(OpenStreams(task));
  std::string notes = task.log_preamble;
  if (chdir(task.work_dir.c_str()) != 0) {
    absl::StrAppend(&notes, "weft: error: cannot enter ", SystemError(task.work_dir).message(),
                    "; going to /tmp instead\n");
    if (chdir("/tmp") != 0) return SystemError("/tmp");
  }
  SetLimits(task.environment, notes);
  WriteAll(STDERR_FILENO, notes).IgnoreError();
  for (const spool::HookSpec* hook : {&task.prolog, &task.own_prolog}) {
    if (hook->programs().empty()) continue;
    const HookOutcome prolog = RunHook(*hook, variables, /*own_errors=*/true, [] { return false; });
    WEFT_RETURN_IF_ERROR(WithContext("TaskProlog failed", prolog.status));
    WriteAll(STDOUT_FILENO, ApplyTaskPrologOutput(prolog.output, variables)).IgnoreError();
  }
  std::vector<char*> environment = Pointers(variables);
  environ = environment.data();
  execvp(arguments.front(), arguments.data());
  const int error = errno;
  // If the file exists, ENOENT means that the interpreter on its #! line is missing.
  const std::string script = error == ENOENT ? ReadFile(command.front()).value_or("") : "";
  const absl::Status failure =
      SystemError("cannot run " + (script.starts_with("#!")
                                       ? script.substr(0, std::min<size_t>(script.find('\n'), 256))
                                       : command.front()),
                  error);
  return error == EACCES ? absl::PermissionDeniedError(failure.message()) : failure;
}

absl::Status RunTaskEpilog(const Task& task, pid_t task_pid, const spool::HookSpec& epilog) {
  std::vector<std::string> variables(task.environment.variables().begin(),
                                     task.environment.variables().end());
  variables.push_back(absl::StrCat("SLURM_TASK_PID=", task_pid));
  UnblockSignals();
  setsid();
  if (task.mounts != nullptr) WEFT_RETURN_IF_ERROR(task.mounts->Enter());
  CloseFrom(STDERR_FILENO + 1);
  WEFT_RETURN_IF_ERROR(BecomeUser(task.identity));
  umask(task.environment.umask());
  absl::Status status;
  for (const spool::HookSpec* hook : {&task.own_epilog, &epilog}) {
    const HookOutcome outcome =
        RunHook(*hook, variables, /*own_errors=*/false, [] { return false; });
    status.Update(WithLastLine(outcome.status, outcome.output));
  }
  return status;
}

void AppendAsUser(const spool::Identity& identity, const std::string& path, Text line) {
  constexpr unsigned kPatienceSeconds = 5;
  if (path == kNull) return;
  const pid_t helper = fork();
  if (helper == 0) {
    alarm(kPatienceSeconds);
    if (!BecomeUser(identity).ok()) _exit(1);
    const auto fd = Open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);
    _exit(fd.ok() && WriteAll(fd->get(), absl::StrCat(line, "\n")).ok() ? 0 : 1);
  }
  // The user may stop the helper, which must not stop the shepherd.
  if (int status = 0;
      helper > 0 && waitpid(helper, &status, WUNTRACED) == helper && WIFSTOPPED(status))
    kill(helper, SIGKILL);
}

}  // namespace weft
