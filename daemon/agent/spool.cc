#include "daemon/agent/spool.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <span>

#include "codec/job.h"
#include "exec/cgroup.h"
#include "exec/cgroup_roots.h"
#include "os/process.h"

namespace weft {
namespace {

v1::ShepherdCommand::Kind CommandKind(OrderKind kind) {
  if (kind == OrderKind::kStop) return v1::ShepherdCommand::STOP;
  if (kind == OrderKind::kSuspend) return v1::ShepherdCommand::SUSPEND;
  return kind == OrderKind::kResume ? v1::ShepherdCommand::RESUME : v1::ShepherdCommand::SIGNAL;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Spool>> Spool::Open(const std::string& directory, Host host) {
  WEFT_RETURN_IF_ERROR(MakeParents(directory));
  WEFT_RETURN_IF_ERROR(MakeDirectory(directory, 0711));
  WEFT_ASSIGN_OR_RETURN(Fd lock, LockFile(directory + "/lock"));
  std::unique_ptr<Spool> spool(new Spool(directory, std::move(host), std::move(lock)));
  WEFT_RETURN_IF_ERROR(spool->Prepare());
  return spool;
}

absl::Status Spool::Prepare() {
  shepherd_path_ = ProgramDirectory() + "/weft-shepherd";
  poller_ = Fd(epoll_create1(EPOLL_CLOEXEC));
  struct stat identity{};
  if (!poller_ || stat(directory_.c_str(), &identity) != 0) return SystemError(directory_);
  if (!host_.client_dir.empty()) {
    host_.bash_env = directory_ + "/bash_env";
    WEFT_RETURN_IF_ERROR(ReplaceFile(host_.bash_env, BashEnvText(host_.client_dir), 0644));
  }
  // Running jobs are in the last agent's groups, wherever this one was started.
  const std::string record = directory_ + "/cgroups";
  if (host_.cgroups.ParseFromString(ReadFile(record).value_or("")) &&
      CgroupRootsExist(host_.cgroups))
    return absl::OkStatus();
  host_.cgroups = MakeCgroupRoots(absl::StrCat("weft-", identity.st_dev, "-", identity.st_ino));
  return ReplaceFile(record, host_.cgroups.SerializeAsString(), 0600);
}

std::vector<std::string> Spool::Unenforced() const {
  std::vector<std::string> gaps;
  if (host_.cgroups.memory().empty())
    gaps.emplace_back("memory limits, since no memory cgroup can be made");
  if (host_.machine && host_.cgroups.cpuset().empty()) {
    gaps.emplace_back(
        "the pinning of cores against a job that undoes it, since no cpuset cgroup can be made");
  }
  return gaps;
}

absl::Status Spool::Watch(RunId run) {
  WEFT_ASSIGN_OR_RETURN(Fd control, FolderOf(run).OpenControl());
  epoll_event event{.events = 0, .data = {.fd = control.get()}};  // Errors are always reported.
  if (epoll_ctl(poller_.get(), EPOLL_CTL_ADD, control.get(), &event) != 0)
    return SystemError("epoll");
  runs_by_fd_[control.get()] = run;
  controls_[run] = std::move(control);
  return absl::OkStatus();
}

RunResult Spool::ResultOf(RunId run) {
  const RunFolder folder = FolderOf(run);
  if (const auto result = folder.ReadResult()) return Decode<RunResult>(*result);
  if (!folder.WasStarted())
    return {.exit_code = 1, .launch_error = "the job's shepherd ended before it began"};
  spdlog::error("the shepherd of run {} is gone without a result; its processes are killed",
                RunName(run));
  for (const auto& [own, job] : FindCgroups(host_.cgroups, run)) {
    own.Remove();
    job.RemoveIfEmpty();
  }
  return {.lost = true};
}

std::map<RunId, std::optional<RunResult>> Spool::Recover() {
  std::map<RunId, std::optional<RunResult>> runs;
  for (const std::string& name : ListDirectory(directory_).value_or(std::vector<std::string>())) {
    const std::optional<RunId> run = ParseRunName(name);
    if (!run) continue;
    if (Watch(*run).ok()) {
      runs[*run] = std::nullopt;
      v1::ShepherdCommand back;
      back.set_kind(v1::ShepherdCommand::AGENT_BACK);
      SendCommand(controls_.at(*run).get(), back).IgnoreError();
    } else if (FolderOf(*run).WasStarted()) {
      runs[*run] = ResultOf(*run);
    } else {
      FolderOf(*run).Remove();  // The controller will order it again.
    }
  }
  return runs;
}

absl::Status Spool::Spawn(const Order& order) {
  const RunFolder folder = FolderOf(order.run);
  WEFT_ASSIGN_OR_RETURN(const Fd control,
                        folder.Create(MakeShepherdSpec(host_, order, folder.ScriptPath()),
                                      order.payload ? order.payload->script : ""));
  WEFT_RETURN_IF_ERROR(Watch(order.run));
  std::vector<std::string> environment;
  if (const auto zone = GetVariable("TZ")) environment.push_back("TZ=" + *zone);
  std::vector<std::pair<int, int>> descriptors = {{control.get(), kControlFd}};
  Fd data;
  if (order.launch && order.launch->step) {
    WEFT_ASSIGN_OR_RETURN(data, folder.Listen());
    descriptors.emplace_back(data.get(), kDataFd);
  }
  return SpawnDetached({shepherd_path_, folder.path()}, environment, descriptors).status();
}

std::optional<RunResult> Spool::Launch(const Order& order) {
  const absl::Status status = Spawn(order);
  if (status.ok()) return std::nullopt;
  spdlog::error("cannot start run {}: {}", RunName(order.run), std::string(status.message()));
  controls_.erase(order.run);
  return RunResult{.exit_code = 1, .launch_error = std::string(status.message())};
}

void Spool::Command(const Order& order) {
  const auto control = controls_.find(order.run);
  if (control == controls_.end()) return;
  v1::ShepherdCommand command;
  command.set_kind(CommandKind(order.kind));
  command.set_signal(order.signal);
  command.set_scope(static_cast<v1::SignalScope>(order.scope));
  command.set_kill_wait(order.kill_wait.count());
  command.set_cause(order.cause);
  if (const absl::Status status = SendCommand(control->second.get(), command); !status.ok()) {
    spdlog::debug("run {} takes no more commands: {}", RunName(order.run),
                  std::string(status.message()));
  }
}

void Spool::Forget(RunId run) { FolderOf(run).Remove(); }

std::vector<Report> Spool::TakeEnded() {
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(poller_.get(), events.data(), events.size(), 0);
  std::vector<Report> reports;
  for (const epoll_event& event :
       std::span(events).first(static_cast<size_t>(std::max(count, 0)))) {
    const RunId run = runs_by_fd_.at(event.data.fd);
    const auto control = controls_.extract(run);
    if (!control) continue;
    // A shepherd that is being spawned may share the descriptor, so closing it is not enough.
    epoll_ctl(poller_.get(), EPOLL_CTL_DEL, control.mapped().get(), nullptr);
    reports.push_back({run, ResultOf(run)});
  }
  return reports;
}

absl::Status Spool::ShutDown() {
  Recover();
  v1::ShepherdCommand command;
  command.set_kind(v1::ShepherdCommand::STOP);
  command.set_cause("DUE TO NODE SHUTDOWN");
  const auto stop_within = [&](Duration patience) {
    for (const auto& [run, control] : controls_) SendCommand(control.get(), command).IgnoreError();
    return WaitUntil(patience, [this] {
      while (!TakeEnded().empty()) {
      }
      return controls_.empty();
    });
  };
  // Each job has its KillWait, up to a minute.
  if (!stop_within(std::chrono::minutes(1))) {
    command.set_kill_wait(0);
    stop_within(Duration(10));
  }
  RemoveCgroupRoots(host_.cgroups);
  if (controls_.empty()) return absl::OkStatus();
  return Refused("processes of job ", controls_.begin()->first.job.value(),
                 " do not end, even when killed");
}

}  // namespace weft
