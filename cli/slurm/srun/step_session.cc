#include "cli/slurm/srun/step_session.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/text.h"
#include "cli/client/terminal.h"
#include "cli/client/threads.h"
#include "cli/slurm/srun/mpi_offer.h"
#include "cli/slurm/srun/signal_queue.h"
#include "codec/job.h"
#include "link/frames.h"

namespace weft {
namespace {

using Kind = v1::StepFrame;

// After one MPI rank has exited early, the others have this long to print their errors and exit.
constexpr std::chrono::seconds kEarlyExitGrace(2);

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

absl::StatusOr<int> StepSession::Run(const StepOptions& options, const StepGrant& grant,
                                     TaskPlan plan) {
  static StepSession* const session = new StepSession(options, grant, std::move(plan));
  WEFT_RETURN_IF_ERROR(session->Prepare(grant));
  QueueSignals();
  std::optional<RawTerminal> terminal;
  if (options.terminal) terminal.emplace();
  WEFT_RETURN_IF_ERROR(session->StartThreads());
  return session->AwaitEnd();
}

absl::Status StepSession::Prepare(const StepGrant& grant) {
  WEFT_RETURN_IF_ERROR(output_.Open(options_, plan_));
  if (!plan_.input.empty()) {
    WEFT_ASSIGN_OR_RETURN(input_file_,
                          WithContext("Could not open input file", Open(plan_.input, O_RDONLY)));
  }
  WEFT_ASSIGN_OR_RETURN(const v1::StepStart common, CommonStart(options_));
  for (const StepNode& node : grant.step.nodes) {
    if (node.host == hosts_.size())
      hosts_.push_back(
          {std::make_unique<HostStream>(
               grant.job.attempt->allocation->nodes[node.slot].node,
               Encode(StepId{grant.job.id, grant.job.restarts, StepKind::kSrun, grant.step.id})),
           common});
    host_of_node_.push_back(node.host);
    Host& host = hosts_.at(node.host);
    node.ranks.ForEach([&](uint32_t rank) {
      *host.start.add_tasks() = plan_.tasks[rank].start;
      host.wants_input |= plan_.tasks[rank].start.input().empty();
    });
  }
  hosts_left_ = hosts_.size();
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
  for (Host& host : hosts_) WEFT_RETURN_IF_ERROR(StartThread([this, &host] { Follow(host); }));
  return absl::OkStatus();
}

int StepSession::AwaitEnd() {
  std::unique_lock lock(mutex_);
  while (hosts_left_ > 0) {
    const Clock::time_point deadline = std::min(abort_at_.value_or(Clock::time_point::max()),
                                                mpi_abort_at_.value_or(Clock::time_point::max()));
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
  if (!passed(mpi_abort_at_) || aborted_) return;
  if (const auto early = mpi_ranks_.FindEarlyExit()) {
    fixed_status_ = std::max(status_, 1);
    Abort(absl::StrCat("error: task ", early->rank, " exited without calling ",
                       early->initialized ? "MPI_Finalize" : "MPI_Init",
                       ", and the other ranks would wait for it"));
  }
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
  const absl::Status status =
      host.stream->Receive([&](const v1::StepFrame& frame) { Handle(host, frame); });
  const std::scoped_lock lock(mutex_);
  if (!status.ok()) {
    status_ = std::max(status_, 1);
    Abort(absl::StrCat("error: lost the connection to the tasks: ", status.message()));
  }
  host.wants_input = host.taking_input = false;
  if (--hosts_left_ == 0) InterruptAwaitSignal();
  changed_.notify_all();
}

void StepSession::Handle(Host& host, const v1::StepFrame& frame) {
  if (frame.rank() >= plan_.tasks.size()) return;
  absl::Status written;
  // Write without the mutex, so that signals are still passed on while a slow reader blocks the
  // write.
  if (frame.kind() == Kind::OUTPUT || frame.kind() == Kind::ERROR)
    written = output_.Write(frame.rank(), frame.kind() == Kind::ERROR, frame.data());
  const std::scoped_lock lock(mutex_);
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
    case Kind::FENCE:
      return OnFence(host, frame.data());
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
  if (status == 0 || (aborted_ && result.signal() == SIGKILL)) return;
  const char* signal = result.signal() <= SIGSYS ? strsignal(result.signal()) : nullptr;
  Tell(absl::StrCat("srun: error: ", plan_.tasks[rank].node, ": task ", rank, ": ",
                    result.signal() != 0 && signal != nullptr
                        ? signal
                        : absl::StrCat("Exited with exit code ", status)));
  if (options_.kill_on_bad_exit == true && tasks_left_ > 0) Abort("a task has failed");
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
  if (mpi_abort_at_ || options_.kill_on_bad_exit == false || !mpi_ranks_.FindEarlyExit()) return;
  mpi_abort_at_ = Clock::now() + kEarlyExitGrace;
  InterruptAwaitSignal();
}

void StepSession::OnFence(Host& host, const std::string& part) {
  host.fences.push_back(part);
  if (std::ranges::any_of(hosts_, [](const Host& each) { return each.fences.empty(); })) return;
  std::string all;
  for (Host& each : hosts_) {
    all += each.fences.front();
    each.fences.pop_front();
  }
  Broadcast(Frame(Kind::FENCE, 0, std::move(all)));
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
  if (interrupts_ > (options_.pass_interrupts ? 1 : 2)) return Abort("forcing job termination");
  Tell("srun: sending Ctrl-C to StepId=" + name_);
  Broadcast(Frame(Kind::SIGNAL, 0, "", SIGINT));
}

void StepSession::OnSignal(int signal) {
  // Once the step is aborted, srun is only waiting for an agent or a reader, so the signal is meant
  // for srun itself.
  if ((signal == SIGINT || signal == SIGTERM) && aborted_) _exit(kSignalled + signal);
  if (signal == SIGINT) {
    OnInterrupt();
  } else if (signal == SIGWINCH) {
    Broadcast(Frame(Kind::WINDOW, WindowSize().first, "", WindowSize().second));
  } else {
    Broadcast(Frame(Kind::SIGNAL, 0, "", static_cast<uint64_t>(signal)));
  }
}

}  // namespace weft
