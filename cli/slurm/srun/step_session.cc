#include "cli/slurm/srun/step_session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <ranges>
#include <thread>

#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/terminal.h"
#include "cli/client/threads.h"
#include "cli/slurm/srun/het_world.h"
#include "cli/slurm/srun/host_tree.h"
#include "cli/slurm/srun/mpi_offer.h"
#include "cli/slurm/srun/signal_queue.h"
#include "codec/job.h"
#include "link/frames.h"
#include "node/job_environment.h"
#include "os/config_files.h"
#include "os/host_paths.h"
#include "os/process.h"
#include "os/socket.h"

namespace weft {
namespace {

using Kind = v1::StepFrame;

// After one MPI rank has exited early, the others have this long to print their errors and exit.
constexpr std::chrono::seconds kEarlyExitGrace(2);

// Slurm's number for the level of messages without -v or -Q.
constexpr int kInfoLevel = 3;

std::vector<uint32_t> NodesOfRanks(const TaskPlan& plan) {
  std::vector<uint32_t> nodes;
  nodes.reserve(plan.tasks.size());
  for (const PlannedTask& task : plan.tasks) nodes.push_back(task.node_id);
  return nodes;
}

absl::StatusOr<v1::StepStart> CommonStart(const StepOptions& options) {
  WEFT_ASSIGN_OR_RETURN(Environment environment, CaptureEnvironment(options.job));
  const MpiOffer offer = ChooseMpiOffer(options.mpi.value_or(""));
  SetMpiVariables(offer, environment.variables);
  const std::string address = OwnAddress();
  environment.variables.insert(
      environment.variables.end(),
      {"SLURM_LAUNCH_NODE_IPADDR=" + address, "SLURM_SRUN_COMM_HOST=" + address,
       absl::StrFormat("SLURM_UMASK=%04o", environment.umask),
       absl::StrCat("SRUN_DEBUG=", kInfoLevel + options.verbose - (options.quiet ? 1 : 0)),
       absl::StrCat("SLURM_OOM_KILL_STEP=",
                    options.job.submission.spec.ends_step_on_oom == true ? 1 : 0)});
  if (const auto& container = options.job.submission.spec.container) {
    Variables described;
    SetContainerVariables(*container, described);
    std::ranges::move(JoinVariables(described), std::back_inserter(environment.variables));
  }
  v1::StepStart start;
  codec::Put(options.command, *start.mutable_command());
  *start.mutable_environment() = Encode(environment);
  *start.mutable_binding() = options.binding;
  start.set_work_dir(options.job.submission.spec.work_dir);
  start.set_append_output(options.job.submission.spec.append_output.value_or(false));
  start.set_terminal(options.terminal);
  start.set_unbuffered(options.unbuffered);
  *start.mutable_options() = Encode(options.job.submission.spec);
  // For shepherds of the release before `options`.
  start.set_gpu_binding(options.job.submission.spec.gpu_binding);
  start.set_memory_binding(options.job.submission.spec.memory_binding);
  start.set_offer_pmi(offer.pmi);
  start.set_offer_pmix(offer.pmix);
  for (const auto& [program, field] :
       {std::pair(&options.task_prolog, start.mutable_task_prolog()),
        std::pair(&options.task_epilog, start.mutable_task_epilog())}) {
    if (!program->empty() && *program != "none") *field = AbsolutePath(*program);
  }
  start.set_preserve_job_variables(options.preserve_variables);
  start.set_rows(WindowSize().first);
  start.set_columns(WindowSize().second);
  return start;
}

// Returns "" at the end of input. While srun is in the background it cannot read the terminal, and
// keeps trying until it is brought to the foreground.
std::string ReadChunk(int fd) {
  std::array<char, kChunkBytes> buffer;
  while (true) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count >= 0) return {buffer.data(), static_cast<size_t>(count)};
    if (pollfd input{fd, POLLIN, 0}; errno == EAGAIN) {
      poll(&input, 1, -1);
    } else if (errno == EIO && tcgetpgrp(fd) > 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    } else if (errno != EINTR) {
      return "";
    }
  }
}

}  // namespace

StepSession::StepSession(StepOptions options, const StepGrant& grant, TaskPlan plan)
    : options_(std::move(options)),
      plan_(std::move(plan)),
      name_(absl::StrCat(grant.job.id.value(), ".", grant.step.label)),
      pmi_("weft." + name_, NodesOfRanks(plan_)),
      mpi_ranks_(plan_.tasks.size()),
      tasks_left_(plan_.tasks.size()) {}

absl::StatusOr<StepSession::End> StepSession::Run(const std::vector<StepComponent>& components) {
  WEFT_ASSIGN_OR_RETURN(TaskPlan plan, PlanTasks(components));
  const StepComponent& first = components.front();
  static auto* const kSessions = new std::vector<StepSession*>();
  StepSession* session =
      kSessions->emplace_back(new StepSession(first.options, first.grant, std::move(plan)));
  WEFT_RETURN_IF_ERROR(session->Prepare(components));
  QueueSignals(true);
  std::optional<RawTerminal> terminal;
  if (first.options.terminal) terminal.emplace();
  WEFT_RETURN_IF_ERROR(session->StartThreads());
  const int status = session->AwaitEnd();
  return End{status, session->is_ended_by_user_};
}

absl::Status StepSession::AddHosts(const StepComponent& component, uint32_t first_rank,
                                   const v1::HetStep* het) {
  const auto& [job, step] = component.grant;
  WEFT_ASSIGN_OR_RETURN(v1::StepStart common, CommonStart(component.options));
  if (!step.ports.empty())
    common.mutable_environment()->add_variables("SLURM_STEP_RESV_PORTS=" + step.ports.ToRanges());
  if (het != nullptr) {
    *common.mutable_het() = *het;
    common.mutable_het()->set_rank_offset(first_rank);
    common.mutable_het()->set_node_offset(static_cast<uint32_t>(host_of_node_.size()));
  }
  const size_t first_host = hosts_.size();
  statuses_.emplace_back(component.grant);
  for (const StepNode& node : step.nodes) {
    const size_t number = host_of_node_.emplace_back(first_host + node.host);
    if (number == hosts_.size()) {
      if (het != nullptr) common.mutable_het()->set_own_host(static_cast<uint32_t>(number));
      hosts_.push_back({std::make_unique<HostStream>(
                            job.attempt->allocation->nodes[node.slot].node,
                            Encode(StepId{job.id, job.restarts, StepKind::kSrun, step.id})),
                        common, job.attempt->allocation->nodes[node.slot].node, &statuses_.back()});
    }
    if (options_.verbose > 0)
      Tell(absl::StrCat(
          "srun: launching StepId=", job.Label(), ".", step.label, " on host ",
          job.attempt->allocation->nodes[node.slot].node, ", ", node.ranks.size(), " tasks: ",
          node.ranks.size() == 1 ? node.ranks.ToRanges() : "[" + node.ranks.ToRanges() + "]"));
    Host& host = hosts_.at(number);
    if (const std::string& x11 = component.options.x11;
        x11 == "all" || (x11 == "first" && &node == &step.nodes.front()) ||
        (x11 == "last" && &node == &step.nodes.back())) {
      host.start.set_forward_x11(true);
      host.display = component.options.display;
    }
    node.ranks.ForEach([&](uint32_t rank) {
      const v1::TaskStart& task = *host.start.add_tasks() = plan_.tasks[first_rank + rank].start;
      host.wants_input |= task.input().empty();
    });
  }
  return absl::OkStatus();
}

absl::Status StepSession::Prepare(const std::vector<StepComponent>& components) {
  WEFT_RETURN_IF_ERROR(output_.Open(options_, plan_));
  if (!plan_.input.empty()) {
    WEFT_ASSIGN_OR_RETURN(input_file_,
                          WithContext("Could not open input file", Open(plan_.input, O_RDONLY)));
  }
  std::optional<v1::HetStep> het;
  if (components.size() > 1) het = DescribeHetStep(components);
  uint32_t first_rank = 0;
  for (const StepComponent& component : components) {
    WEFT_RETURN_IF_ERROR(AddHosts(component, first_rank, het ? &*het : nullptr));
    first_rank += component.grant.step.Tasks();
  }
  hosts_left_ = hosts_.size();
  if (const Duration timeout = options_.job.submission.spec.stall_timeout; timeout > Duration()) {
    stall_timer_.emplace(timeout, Clock::now());
    look_for_stall_at_ = Clock::now();
  }
  for (Host& host : hosts_) {
    v1::StepFrame frame = Frame(Kind::START);
    *frame.mutable_start() = std::move(host.start);
    host.stream->Send(std::move(frame));
  }
  return absl::OkStatus();
}

absl::Status StepSession::StartThreads() {
  // The input thread starts first, so that no task has been started if that fails.
  WEFT_RETURN_IF_ERROR(
      StartThread([this] { PumpInput(input_file_ ? input_file_.get() : STDIN_FILENO); }));
  std::vector<Host*> hosts;
  hosts.reserve(hosts_.size());
  for (Host& host : hosts_) hosts.push_back(&host);
  return StartFollowing(std::move(hosts));
}

absl::Status StepSession::StartFollowing(std::vector<Host*> hosts) {
  const auto has_another_agent = [&hosts](const Host* host) {
    return host->stream->socket_path() != hosts.front()->stream->socket_path();
  };
  if (hosts.size() <= options_.tree_width || std::ranges::any_of(hosts, has_another_agent))
    return StartFollowingEach(hosts);
  return StartThread([this, hosts = std::move(hosts)] { FollowThroughTree(hosts); });
}

absl::Status StepSession::StartFollowingEach(const std::vector<Host*>& hosts) {
  for (Host* host : hosts) WEFT_RETURN_IF_ERROR(StartThread([this, host] { Follow(*host); }));
  return absl::OkStatus();
}

void StepSession::FollowThroughTree(std::vector<Host*> hosts) {
  constexpr Duration kPatienceWithOwnAgent(60);
  const auto pick = [&hosts](std::span<const size_t> positions) {
    std::vector<Host*> picked;
    for (const size_t position : positions) picked.push_back(hosts[position]);
    return picked;
  };
  const auto require = [](const absl::Status& started) {
    if (!started.ok()) _exit(Fail(started));
  };
  const auto on_frame = [&](size_t position, const v1::StepFrame& frame) {
    Handle(*hosts[position], frame);
    const std::scoped_lock lock(mutex_);
    if (frame.kind() == Kind::DONE) NoteDone(*hosts[position]);
  };
  // The host to blame gets a connection of its own, which finds out what is wrong. Those below it
  // make a new tree.
  const auto on_lost = [&](const std::vector<size_t>& positions) {
    require(StartFollowingEach(pick(std::span(positions).first(1))));
    require(StartFollowing(pick(std::span(positions).subspan(1))));
  };
  Clock::time_point heard_at = Clock::now();
  WaitUntil(kUnlimited, [&] {
    std::vector<HostStream*> streams;
    streams.reserve(hosts.size());
    for (const Host* host : hosts) streams.push_back(host->stream.get());
    std::vector<size_t> left;
    const auto note_frame = [&](size_t position, const v1::StepFrame& frame) {
      heard_at = Clock::time_point::max();
      on_frame(position, frame);
    };
    const absl::Status status =
        FollowTree(streams, options_.tree_width, {note_frame, on_lost}, left);
    hosts = pick(left);
    heard_at = std::min(heard_at, Clock::now());
    return !absl::IsUnavailable(status) || Clock::now() - heard_at > kPatienceWithOwnAgent;
  });
  require(StartFollowingEach(hosts));  // This host's agent is gone, or knows no tree.
}

int StepSession::AwaitEnd() {
  std::unique_lock lock(mutex_);
  while (hosts_left_ > 0) {
    Clock::time_point deadline = Clock::time_point::max();
    for (const auto& each :
         {abort_at_, kill_at_, mpi_abort_at_, ask_about_hosts_at_, look_for_stall_at_})
      deadline = std::min(deadline, each.value_or(deadline));
    lock.unlock();
    const std::optional<int> signal = AwaitSignal(deadline);
    lock.lock();
    if (signal) OnSignal(*signal);
    CheckDeadlines();
  }
  const absl::Status finished = output_.Finish();
  return fixed_status_.value_or(finished.ok() ? status_ : std::max(status_, Fail(finished)));
}

void StepSession::CheckDeadlines() {
  const auto passed = [now = Clock::now()](std::optional<Clock::time_point>& deadline) {
    if (!deadline || now < *deadline) return false;
    deadline.reset();
    return true;
  };
  if (passed(abort_at_) && tasks_left_ > 0)
    Abort(absl::StrCat("error: First task exited ", options_.wait->count(), "s ago"));
  if (passed(kill_at_)) Abort("");
  if (passed(ask_about_hosts_at_)) GiveUpOnFinishedHosts();
  if (passed(look_for_stall_at_)) CheckForStall();
  if (!passed(mpi_abort_at_) || aborted_) return;
  if (const auto early = mpi_ranks_.FindEarlyExit()) {
    fixed_status_ = std::max(status_, 1);
    Abort(absl::StrCat("error: task ", early->rank, " exited without calling ",
                       early->initialized ? "MPI_Finalize" : "MPI_Init",
                       ", and the other ranks would wait for it"));
  }
}

void StepSession::NoteDone(Host& host) {
  if (std::exchange(host.is_done, true)) return;
  host.wants_input = host.taking_input = false;
  for (const uint64_t request : std::exchange(host.modex_requests, {}))
    AnswerModexRequest(request, "");
  if (--hosts_left_ == 0) InterruptAwaitSignal();
  changed_.notify_all();
}

void StepSession::GiveUpOnFinishedHosts() {
  std::map<StepStatus*, std::set<std::string>> finished;
  for (Host& host : hosts_) {
    if (!host.is_broken || host.is_done) continue;
    if (!finished.contains(host.status)) finished[host.status] = host.status->FinishedNodes();
    if (finished[host.status].contains(host.node)) {
      Tell(absl::StrCat("srun: error: Node failure on ", host.node));
      status_ = std::max(status_, 1);
      NoteDone(host);
    } else {
      ask_about_hosts_at_ = Clock::now() + Duration(1);
    }
  }
}

void StepSession::CheckForStall() {
  if (!stall_timer_ || aborted_) return;
  look_for_stall_at_ = Clock::now() + stall_timer_->LookInterval();
  std::error_code missing;
  const auto changed_at =
      std::filesystem::last_write_time(options_.job.submission.spec.stall_file, missing);
  if (!missing && std::exchange(stall_file_time_, changed_at) != changed_at)
    stall_timer_->NoteProgress(Clock::now());
  const StallTimer::Verdict verdict = stall_timer_->Judge(Clock::now());
  if (verdict == StallTimer::Verdict::kFine) return;
  if (statuses_.front().WasSuspended()) return stall_timer_->NoteProgress(Clock::now());
  if (verdict == StallTimer::Verdict::kWarn) return Tell("srun: " + stall_timer_->Warning("step"));
  if (!statuses_.front().ReportStall()) return;
  for (StepStatus& other : statuses_ | std::views::drop(1)) other.ReportStall();
  Tell(absl::StrCat("srun: error: StepId=", name_, " has stalled, and is stopped"));
  status_ = std::max(status_, 1);
  stall_timer_.reset();
}

void StepSession::Tell(Text line) const {
  WriteAll(STDERR_FILENO, absl::StrCat(Printable(line), options_.terminal ? "\r\n" : "\n"))
      .IgnoreError();
}

void StepSession::Broadcast(const v1::StepFrame& frame) {
  for (Host& host : hosts_) host.stream->Send(frame);
}

void StepSession::Abort(Text why) {
  if (std::exchange(aborted_, true)) return;
  if (!why.empty()) Tell(absl::StrCat("srun: ", why, "; ending StepId=", name_));
  Broadcast(Frame(Kind::ABORT));
}

void StepSession::Follow(Host& host) {
  const auto is_wanted = [&] {
    const std::scoped_lock lock(mutex_);
    host.is_broken = true;
    if (!ask_about_hosts_at_) {
      ask_about_hosts_at_ = Clock::now() + Duration(1);
      InterruptAwaitSignal();
    }
    return !host.is_done;
  };
  const absl::Status status =
      host.stream->Receive([&](const v1::StepFrame& frame) { Handle(host, frame); }, is_wanted);
  const std::scoped_lock lock(mutex_);
  if (!status.ok() && !host.is_done) {
    status_ = std::max(status_, 1);
    Abort(absl::StrCat("error: lost the connection to the tasks: ", status.message()));
  }
  NoteDone(host);
}

void StepSession::Handle(Host& host, const v1::StepFrame& frame) {
  if (frame.kind() == Kind::X11 && host.display)
    return host.x11.Handle(*host.display, *host.stream, frame);
  if (frame.rank() >= plan_.tasks.size()) return;
  absl::Status written;
  // Write without the mutex, so that signals are still passed on while a slow reader blocks the
  // write.
  if (frame.kind() == Kind::OUTPUT || frame.kind() == Kind::ERROR)
    written = output_.Write(frame.rank(), frame.kind() == Kind::ERROR, frame.data());
  const std::scoped_lock lock(mutex_);
  host.is_broken = false;
  if (stall_timer_ && (frame.kind() == Kind::OUTPUT || frame.kind() == Kind::ERROR))
    stall_timer_->NoteProgress(Clock::now());
  if (!written.ok() && !aborted_) {
    const bool reader_left = written.message() == SystemError("", EPIPE).message();
    fixed_status_ = reader_left ? kSignalled + SIGPIPE : 1;
    Abort(reader_left ? ""
                      : absl::StrCat("error: cannot write the tasks' output: ", written.message()));
  }
  switch (frame.kind()) {
    case Kind::INPUT_TAKEN:
      host.taking_input = false;
      host.wants_input = frame.value() != 0;
      return changed_.notify_all();
    case Kind::TASK_ENDED:
      return OnTaskEnded(frame.rank(), frame.result());
    case Kind::NOTE:
      return Tell(frame.data());
    case Kind::PMI:
      return OnPmi(frame);
    case Kind::MPI_INIT:
    case Kind::MPI_FINALIZE:
      return OnMpiProgress(frame.rank(), frame.kind() == Kind::MPI_INIT);
    case Kind::FENCE_PIECE:
      host.fence_pieces += frame.data();
      return;
    case Kind::FENCE:
      return OnFence(host, frame);
    case Kind::MODEX_REQUEST:
      return OnModexRequest(host, frame);
    case Kind::MODEX_ANSWER:
      if (host.modex_requests.erase(frame.value()) > 0)
        AnswerModexRequest(frame.value(), frame.data());
      return;
    case Kind::ABORT:
      if (!aborted_) fixed_status_ = static_cast<int>(frame.value());
      return Abort(absl::StrCat("error: task ", frame.rank(), " has aborted the job"));
    case Kind::DONE:
      if (frame.result().out_of_memory() || (frame.result().stopped() && tasks_left_ > 0))
        status_ = std::max(status_, 1);
      if (frame.result().launch_error().empty()) return;
      fixed_status_ = 1;
      return Abort("error: Application launch failed: " + frame.result().launch_error());
    default:
      return;
  }
}

void StepSession::OnTaskEnded(uint32_t rank, const v1::RunResult& result) {
  const int status = result.signal() != 0 ? kSignalled + result.signal() : result.exit_code();
  if (tasks_left_-- == plan_.tasks.size() && options_.wait > Duration()) {
    abort_at_ = Clock::now() + *options_.wait;
    InterruptAwaitSignal();
  }
  status_ = std::max(status_, status);
  // The tasks of a step that is being stopped have all of KillWait to save their work.
  if (!result.stopped()) mpi_ranks_.OnTaskEnded(rank);
  WatchForEarlyExit();
  if (options_.verbose > 0) {
    Tell(absl::StrFormat(
        "srun: Received task exit notification for 1 task of StepId=%s (status=0x%04x).", name_,
        W_EXITCODE(result.exit_code(), result.signal())));
    if (status == 0)
      Tell(absl::StrCat("srun: ", plan_.tasks[rank].node, ": task ", rank, ": Completed"));
  }
  if (result.out_of_memory() && options_.job.submission.spec.ends_step_on_oom == true)
    Abort(absl::StrCat("error: task ", rank, " has run out of memory"));
  // The command that has started a helper step reports its failure.
  if (status == 0 || options_.step.is_helper || (aborted_ && result.signal() == SIGKILL)) return;
  const char* signal = result.signal() <= SIGSYS ? strsignal(result.signal()) : nullptr;
  if (std::exchange(last_reported_status_, status) != status || !options_.skips_repeated_failures) {
    Tell(absl::StrCat("srun: error: ", plan_.tasks[rank].node, ": task ", rank, ": ",
                      result.signal() != 0 && signal != nullptr
                          ? signal
                          : absl::StrCat("Exited with exit code ", status)));
  }
  if (options_.kill_on_bad_exit == true && tasks_left_ > 0) EndAfterBadExit();
}

void StepSession::EndAfterBadExit() {
  if (aborted_ || kill_at_) return;
  const Settings settings = ReadSettingsFile(ConfigPath()).value_or(Settings());
  if (!settings.interface().terminates_on_bad_exit) return Abort("a task has failed");
  Tell("srun: Terminating StepId=" + name_);
  Broadcast(Frame(Kind::SIGNAL, 0, "", SIGTERM));
  kill_at_ = Clock::now() + settings.kill_wait;
  InterruptAwaitSignal();
}

void StepSession::OnPmi(const v1::StepFrame& frame) {
  PmiServer::Effects effects = pmi_.Receive(frame.rank(), frame.data());
  if (effects.initialized) OnMpiProgress(frame.rank(), *effects.initialized);
  for (auto& [rank, bytes] : effects.replies)
    hosts_[host_of_node_[plan_.tasks[rank].node_id]].stream->Send(
        Frame(Kind::PMI, rank, std::move(bytes)));
  if (aborted_ || (!effects.abort_status && effects.complaint.empty())) return;
  fixed_status_ = effects.abort_status.value_or(1);
  Abort(absl::StrCat("error: task ", frame.rank(),
                     effects.abort_status ? " has aborted the job" : ": ", effects.complaint));
}

void StepSession::OnMpiProgress(uint32_t rank, bool initialized) {
  if (initialized) {
    mpi_ranks_.OnInit(rank);
  } else {
    mpi_ranks_.OnFinalize(rank);
  }
  WatchForEarlyExit();
}

void StepSession::WatchForEarlyExit() {
  if (mpi_abort_at_ || kill_at_ || options_.kill_on_bad_exit == false ||
      !mpi_ranks_.FindEarlyExit())
    return;
  mpi_abort_at_ = Clock::now() + kEarlyExitGrace;
  InterruptAwaitSignal();
}

void StepSession::OnFence(Host& host, const v1::StepFrame& frame) {
  host.takes_fence_pieces = frame.value() == 1;
  host.fences.push_back(std::exchange(host.fence_pieces, {}) + frame.data());
  if (host.fences.size() > 1 || ++hosts_in_fence_ < hosts_.size()) return;
  const auto all = std::make_shared<std::string>();
  for (Host& each : hosts_) {
    *all += each.fences.front();
    each.fences.pop_front();
    hosts_in_fence_ -= each.fences.empty() ? 1 : 0;
  }
  for (Host& each : hosts_)
    each.takes_fence_pieces ? each.stream->SendFenceInPieces(all)
                            : each.stream->Send(Frame(Kind::FENCE, 0, *all));
}

// A host numbers its own requests, so srun adds the host's number in the upper half.
void StepSession::OnModexRequest(const Host& asker, const v1::StepFrame& frame) {
  const uint64_t request =
      (static_cast<uint64_t>(&asker - hosts_.data()) << 32U) | static_cast<uint32_t>(frame.value());
  Host& owner = hosts_[host_of_node_[plan_.tasks[frame.rank()].node_id]];
  if (owner.is_done) return AnswerModexRequest(request, "");
  owner.modex_requests.insert(request);
  owner.stream->Send(Frame(Kind::MODEX_REQUEST, frame.rank(), "", request));
}

void StepSession::AnswerModexRequest(uint64_t request, std::string data) {
  hosts_[request >> 32U].stream->Send(
      Frame(Kind::MODEX_ANSWER, 0, std::move(data), static_cast<uint32_t>(request)));
}

void StepSession::PumpInput(int fd) {
  for (bool more = true; more;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return std::ranges::none_of(hosts_, &Host::taking_input); });
    if (std::ranges::none_of(hosts_, &Host::wants_input)) return;
    lock.unlock();
    const v1::StepFrame frame = Frame(Kind::INPUT, 0, ReadChunk(fd));
    more = !frame.data().empty();
    lock.lock();
    for (Host& host : hosts_) {
      host.taking_input = host.wants_input;
      if (host.wants_input) host.stream->Send(frame);
    }
  }
}

// The first Ctrl-C shows the status, a second within one second goes to the tasks, and a third
// kills them.
void StepSession::OnInterrupt() {
  is_ended_by_user_ |= options_.quit_on_interrupt;
  if (options_.quit_on_interrupt) return Abort("interrupted");
  interrupts_ =
      Clock::now() - std::exchange(last_interrupt_, Clock::now()) > Duration(1) && interrupts_ < 2
          ? 1
          : interrupts_ + 1;
  if (interrupts_ == 1 && !options_.pass_interrupts) {
    Tell("srun: interrupt (one more within 1 sec to abort)");
    return Tell(absl::StrCat("srun: StepId=", name_, ": ", tasks_left_, " of ",
                             Plural(std::ssize(plan_.tasks), "task"), " running"));
  }
  is_ended_by_user_ = true;
  if (interrupts_ > (options_.pass_interrupts ? 1 : 2)) return Abort("forcing job termination");
  Tell("srun: sending Ctrl-C to StepId=" + name_);
  Broadcast(Frame(Kind::SIGNAL, 0, "", SIGINT));
}

void StepSession::OnSignal(int signal) {
  // Once the step is aborted, srun is only waiting for an agent or a reader, so the signal is meant
  // for srun itself.
  if ((signal == SIGINT || signal == SIGTERM) && aborted_) _exit(kSignalled + signal);
  is_ended_by_user_ |= signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
  if (signal == SIGINT) {
    OnInterrupt();
  } else if (signal == SIGWINCH) {
    Broadcast(Frame(Kind::WINDOW, WindowSize().first, "", WindowSize().second));
  } else {
    Broadcast(Frame(Kind::SIGNAL, 0, "", static_cast<uint64_t>(signal)));
  }
}

}  // namespace weft
