#include "daemon/agent/spool.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <span>

#include "codec/job.h"
#include "daemon/agent/gpu_watch.h"
#include "daemon/agent/node_spec.h"
#include "daemon/agent/survey.h"
#include "exec/cgroup.h"
#include "exec/cgroup_roots.h"
#include "exec/mount_space.h"
#include "os/process.h"

namespace weft {
namespace {

v1::ShepherdCommand::Kind CommandKind(OrderKind kind) {
  if (kind == OrderKind::kNote) return v1::ShepherdCommand::NOTE;
  if (kind == OrderKind::kStop) return v1::ShepherdCommand::STOP;
  if (kind == OrderKind::kSuspend) return v1::ShepherdCommand::SUSPEND;
  return kind == OrderKind::kResume ? v1::ShepherdCommand::RESUME : v1::ShepherdCommand::SIGNAL;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Spool>> Spool::Open(const std::string& directory, Host host) {
  WEFT_RETURN_IF_ERROR(MakeParents(directory));
  WEFT_RETURN_IF_ERROR(MakeDirectory(directory, 0711));
  WEFT_ASSIGN_OR_RETURN(Fd lock, LockFile(directory + "/lock"));
  host.spool = directory;
  std::unique_ptr<Spool> spool(new Spool(std::move(host), std::move(lock)));
  WEFT_RETURN_IF_ERROR(spool->Prepare());
  return spool;
}

Spool::Spool(Host host, Fd lock)
    : host_(std::move(host)),
      lock_(std::move(lock)),
      spawner_(ProgramDirectory() + "/weft-shepherd", host_.spool.size()) {}

absl::Status Spool::Prepare() {
  host_.can_mount = CanUnshareMounts();
  host_.process_budget = ProcessBudget();
  poller_ = Fd(epoll_create1(EPOLL_CLOEXEC));
  struct stat identity{};
  if (!poller_ || stat(host_.spool.c_str(), &identity) != 0) return SystemError(host_.spool);
  if (!host_.client_dir.empty()) {
    host_.bash_env = host_.spool + "/bash_env";
    WEFT_RETURN_IF_ERROR(ReplaceFile(host_.bash_env, BashEnvText(host_.client_dir), 0644));
  }
  // Running jobs are in the last agent's groups, wherever this one was started.
  const std::string record = host_.spool + "/cgroups";
  if (host_.cgroups.ParseFromString(ReadFile(record).value_or("")) &&
      CgroupRootsExist(host_.cgroups))
    return absl::OkStatus();
  host_.cgroups = MakeCgroupRoots(absl::StrCat("weft-", identity.st_dev, "-", identity.st_ino),
                                  host_.cgroup_parent);
  const auto is_beneath = [this](const std::string& root) {
    return DirectoryOf(root).ends_with(host_.cgroup_parent);
  };
  if (!host_.cgroup_parent.empty() &&
      std::ranges::none_of(Hierarchies(host_.cgroups), is_beneath)) {
    RemoveCgroupRoots(host_.cgroups);
    return Invalid("--cgroup: no group can be made beneath ", host_.cgroup_parent);
  }
  return ReplaceFile(record, host_.cgroups.SerializeAsString(), 0600);
}

// Those that were left with a process that would not die, and are empty by now.
void Spool::RemoveStrayCgroups() const {
  std::set<std::string> live;
  for (const auto& [run, control] : controls_) live.insert(JobCgroupName(run, ""));
  for (const std::string& root : Hierarchies(host_.cgroups)) {
    for (const std::string& job : ChildCgroups(root)) {
      const std::string name = BaseName(job);
      if (live.contains(name.substr(0, name.find('@') + 1))) continue;
      for (const std::string& step : ChildCgroups(job)) rmdir(step.c_str());
      rmdir(job.c_str());
    }
  }
}

Survey Spool::SetUp(NodeSetup setup, const absl::StatusOr<std::vector<DetectedGpu>>& gpus) {
  RemoveStrayCgroups();
  return TakeSetup(std::move(setup), gpus, host_);
}

std::vector<RunId> Spool::GpuKeepers() const {
  std::vector<RunId> runs;
  for (const auto& [run, control] : controls_) {
    if (run.step == kKeeper && GpuWatch(FolderOf(run)).IsOn()) runs.push_back(run);
  }
  return runs;
}

// In place and of one length, so that it works on a full disk.
void Spool::RenewLease(std::chrono::milliseconds asked_at) const {
  if (const auto file = weft::Open(host_.LeasePath(), O_WRONLY | O_CREAT, 0600); file.ok())
    WriteAll(file->get(), absl::StrCat(absl::Dec(asked_at.count(), absl::kZeroPad16)))
        .IgnoreError();
}

uint64_t Spool::ReadEpoch() const {
  return static_cast<uint64_t>(ReadNumberFile(host_.spool + "/epoch").value_or(0));
}

void Spool::SaveEpoch(uint64_t epoch) const {
  const absl::Status status = ReplaceFile(host_.spool + "/epoch", absl::StrCat(epoch), 0600);
  if (!status.ok()) spdlog::warn("{}", std::string(status.message()));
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

std::optional<RunResult> Spool::ResultOf(RunId run) {
  const RunFolder folder = FolderOf(run);
  if (const auto written = folder.ReadResult()) {
    auto result = Decode<RunResult>(*written);
    if (run.step == kKeeper) result.gpus = GpuWatch(folder).Uses();
    return result;
  }
  if (!folder.WasStarted())
    return RunResult{.exit_code = 1, .launch_error = "the job's shepherd ended before it began"};
  spdlog::error("the shepherd of run {} is gone without a result; what it held is cleared up",
                RunName(run));
  if (run.step == kKeeper && swept_.insert(run).second) {
    if (const absl::StatusOr<Fd> control = folder.Reopen();
        control.ok() && StartShepherd(run, *control, false).ok())
      return std::nullopt;
  }
  for (const auto& [own, job] : FindCgroups(host_.cgroups, run)) {
    own.Remove();
    job.RemoveIfEmpty();
  }
  return RunResult{.lost = true};
}

std::map<RunId, std::optional<RunResult>> Spool::Recover() {
  std::map<RunId, std::optional<RunResult>> runs;
  for (const std::string& name : ListDirectory(host_.spool).value_or(std::vector<std::string>())) {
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

absl::Status Spool::StartShepherd(RunId run, const Fd& control, bool listens) {
  const RunFolder folder = FolderOf(run);
  Fd data;
  if (listens) {
    WEFT_ASSIGN_OR_RETURN(data, folder.Listen());
  }
  WEFT_RETURN_IF_ERROR(Watch(run));
  absl::Status spawned = spawner_.Spawn(folder, control, data);
  if (!spawned.ok()) controls_.erase(run);
  return spawned;
}

absl::Status Spool::Spawn(const Order& order) {
  const RunFolder folder = FolderOf(order.run);
  WEFT_ASSIGN_OR_RETURN(
      const Fd control,
      folder.Create(MakeShepherdSpec(host_, order), order.payload ? order.payload->script : ""));
  if (order.run.step == kKeeper) WEFT_RETURN_IF_ERROR(GpuWatch(folder).Begin(*order.launch));
  return StartShepherd(order.run, control, order.launch && order.run.step != 0);
}

std::optional<RunResult> Spool::Launch(const Order& order) {
  const absl::Status status = Spawn(order);
  if (status.ok()) return std::nullopt;
  spdlog::error("cannot start run {}: {}", RunName(order.run), std::string(status.message()));
  RunResult result{.exit_code = 1, .launch_error = std::string(status.message())};
  if (!order.launch) return result;
  const std::optional<Step>& step = order.launch->step;
  const uint32_t position = step                              ? step->nodes.front().position
                            : order.launch->positions.empty() ? 0
                                                              : order.launch->positions.front();
  result.node = order.launch->job.run->allocation->nodes[position].node;
  result.fault = "No job can be started: " + result.launch_error;
  return result;
}

void Spool::Command(const Order& order) {
  const auto control = controls_.find(order.run);
  if (control == controls_.end()) return;
  if (order.run.step == kKeeper && order.kind != OrderKind::kStop)
    return GpuWatch(FolderOf(order.run)).SetPaused(order.kind == OrderKind::kSuspend);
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

void Spool::Forget(RunId run) {
  swept_.erase(run);
  FolderOf(run).Remove();
}

std::vector<Report> Spool::TakeEnded() {
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(poller_.get(), events.data(), events.size(), 0);
  std::vector<Report> reports;
  for (const epoll_event& event :
       std::span(events).first(static_cast<size_t>(std::max(count, 0)))) {
    const RunId run = runs_by_fd_.at(event.data.fd);
    const auto control = controls_.extract(run);
    if (!control) continue;
    // A program that is being started may share the descriptor, so closing it is not enough.
    epoll_ctl(poller_.get(), EPOLL_CTL_DEL, control.mapped().get(), nullptr);
    if (std::optional<RunResult> result = ResultOf(run))
      reports.push_back({run, *std::move(result)});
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
