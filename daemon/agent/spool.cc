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
#include "daemon/agent/spool_space.h"
#include "daemon/agent/registration.h"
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

// Whether the run is a step or a keeper, whose shepherd has a socket.
bool Listens(RunId run) { return run.step != 0 && run.step <= kKeeper; }

Text ScriptOf(const Order& order) { return order.payload ? order.payload->script : Text(); }

// A launch that failed through no fault of the node.
Report RefuseLaunch(RunId run, const std::string& cause, Remedy remedy = Remedy::kNone) {
  spdlog::error("cannot start run {}: {}", RunName(run), cause);
  return {run, {.exit_code = 1, .launch_error = cause}, remedy};
}

// A launch that failed as any other would, so that the node is drained.
Report BlameNode(const Order& order, const absl::Status& cause) {
  Report report = RefuseLaunch(order.run, std::string(cause.message()));
  if (!order.launch) return report;
  const std::optional<Step>& step = order.launch->step;
  const uint32_t position = step                              ? step->nodes.front().position
                            : order.launch->positions.empty() ? 0
                                                              : order.launch->positions.front();
  report.result.node = order.launch->job.run->allocation->nodes[position].node;
  report.result.fault = "No job can be started: " + report.result.launch_error;
  return report;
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
  setup_ = std::move(setup);
  return TakeSetup(setup_, gpus, host_);
}

Survey Spool::SurveyAgain(std::optional<Machine> machine,
                          const absl::StatusOr<std::vector<DetectedGpu>>& gpus) {
  // A cpuset of cgroup v1 does not gain by itself the CPUs that come online.
  const std::string& cpuset = host_.cgroups.cpuset();
  if (machine && machine->threads.size() > host_.machine->threads.size() && !cpuset.empty() &&
      cpuset != host_.cgroups.unified() &&
      !SetCgroupFile(cpuset, "cpuset.cpus",
                     ReadFile(DirectoryOf(cpuset) + "/cpuset.cpus").value_or("?"))
           .ok())
    machine.reset();
  if (machine) host_.machine = std::move(machine);
  return TakeSetup(setup_, gpus, host_);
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
  watchdogs_.try_emplace(run, run);
  return absl::OkStatus();
}

bool Spool::ReplaceShepherd(RunId run, bool listens) {
  if (!replaced_.insert(run).second) return false;
  const absl::StatusOr<Fd> control = FolderOf(run).Reopen();
  return control.ok() && StartShepherd(run, *control, listens).ok();
}

std::optional<RunResult> Spool::ResultOf(RunId run) {
  const RunFolder folder = FolderOf(run);
  if (const auto written = folder.ReadResult()) {
    auto result = Decode<RunResult>(*written);
    if (run.step == kKeeper) result.gpus = GpuWatch(folder).Uses();
    return result;
  }
  if (!folder.WasStarted()) {
    // The idle shepherd may have ended while this run waited for it.
    if (ReplaceShepherd(run, Listens(run))) return std::nullopt;
    return RunResult{.exit_code = 1, .launch_error = "the job's shepherd ended before it began"};
  }
  spdlog::error("the shepherd of run {} is gone without a result; what it held is cleared up",
                RunName(run));
  if (run.step == kKeeper && ReplaceShepherd(run, false)) return std::nullopt;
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

absl::StatusOr<Fd> Spool::CreateFolder(const Order& order, const v1::ShepherdSpec& spec) const {
  const RunFolder folder = FolderOf(order.run);
  WEFT_ASSIGN_OR_RETURN(Fd control, folder.Create(spec, ScriptOf(order)));
  if (order.run.step == kKeeper) WEFT_RETURN_IF_ERROR(GpuWatch(folder).Begin(*order.launch));
  return control;
}

std::optional<Report> Spool::Launch(const Order& order) {
  const v1::ShepherdSpec spec = MakeShepherdSpec(host_, order);
  const auto bytes = static_cast<int64_t>(spec.ByteSizeLong() + ScriptOf(order).size());
  const auto no_room = [&](Text cause) {
    return absl::StrCat("the job's script and environment, of ", (bytes + 1023) / 1024,
                        "K, do not fit in the spool of ", spec.nodes(0).name(), ": ", cause);
  };
  // Only a batch job brings files whose size is up to its user.
  if (const Shortage shortage =
          spec.has_batch() ? FindShortage(host_.spool, bytes) : Shortage::kNone;
      shortage != Shortage::kNone) {
    const absl::Status full = SystemError(host_.spool, ENOSPC);
    if (shortage == Shortage::kNode) return BlameNode(order, full);
    return shortage == Shortage::kJob
               ? RefuseLaunch(order.run, no_room(full.message()))
               : RefuseLaunch(order.run, no_room("other jobs fill it"), Remedy::kRequeue);
  }
  const absl::StatusOr<Fd> control = CreateFolder(order, spec);
  if (control.ok()) {
    const absl::Status started = StartShepherd(order.run, *control, Listens(order.run));
    return started.ok() ? std::nullopt : std::optional(BlameNode(order, started));
  }
  FolderOf(order.run).Remove();  // At once, since other runs may need the room.
  return spec.has_batch() && WasTooLarge(FolderOf(order.run), spec, bytes)
             ? RefuseLaunch(order.run, no_room(control.status().message()))
             : BlameNode(order, control.status());
}

void Spool::Command(const Order& order) {
  const auto control = controls_.find(order.run);
  if (control == controls_.end()) return;
  if (order.run.step == kKeeper && order.kind != OrderKind::kStop)
    return GpuWatch(FolderOf(order.run)).SetPaused(order.kind == OrderKind::kSuspend);
  if (order.kind == OrderKind::kStop) watchdogs_.at(order.run).NoteStop(order.kill_wait);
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
  replaced_.erase(run);
  watchdogs_.erase(run);
  FolderOf(run).Remove();
}

void Spool::Conclude(RunId run, std::vector<Report>& reports) {
  // The pipe stays open meanwhile, so that a second shepherd finds the commands that are in it.
  const auto control = controls_.extract(run);
  if (!control) return;
  // A program that is being started may share the descriptor, so closing it is not enough.
  epoll_ctl(poller_.get(), EPOLL_CTL_DEL, control.mapped().get(), nullptr);
  std::optional<RunResult> result = ResultOf(run);
  if (!result) return watchdogs_.at(run).NoteNewShepherd();
  if (const std::string& fault = watchdogs_.at(run).fault(); !fault.empty()) result->fault = fault;
  reports.push_back({run, *std::move(result)});
}

std::vector<Report> Spool::TakeEnded() {
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(poller_.get(), events.data(), events.size(), 0);
  // All are named first, since a second shepherd's pipe may take the number of one that is closed.
  std::vector<RunId> ended;
  for (const epoll_event& event : std::span(events).first(static_cast<size_t>(std::max(count, 0))))
    ended.push_back(runs_by_fd_.at(event.data.fd));
  std::vector<Report> reports;
  for (const RunId& run : ended) Conclude(run, reports);
  return reports;
}

std::vector<Report> Spool::Patrol() {
  std::vector<Report> reports;
  const auto now = std::chrono::steady_clock::now();
  if (now - patrolled_at_ < Duration(1)) return reports;
  patrolled_at_ = now;
  if (spawner_.KillIfStopped()) spdlog::warn("the idle shepherd was stopped, and is replaced");
  std::vector<RunId> undying;
  for (const auto& [run, control] : controls_) {
    if (!watchdogs_.at(run).Check(host_, control.get())) undying.push_back(run);
  }
  for (const RunId& run : undying) {
    replaced_.insert(run);  // The end of a second shepherd could not be seen.
    Conclude(run, reports);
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
      Patrol();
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
