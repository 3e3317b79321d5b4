#include "daemon/controller/engine.h"

#include <spdlog/spdlog.h>

#include <future>

#include "base/text.h"
#include "config/node_edits.h"
#include "core/admin/reconfigure.h"
#include "daemon/controller/node_log.h"
#include "daemon/controller/restart.h"
#include "os/process.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongestQueue = 4096;  // For each sender.
// These limits use wall time. They only decide where a batch ends, which depends on timing anyway.
constexpr std::chrono::milliseconds kLongestSlice(4);
constexpr std::chrono::milliseconds kLongestBatch(10);

void LogAuditRecord(const AuditRecord& record) {
  spdlog::info("audit: {}",
               Printable(absl::StrCat(record.actor, record.host.empty() ? "" : " on ", record.host,
                                      ": ", record.action, ": ", record.where,
                                      record.info.empty() ? "" : ": ", record.info)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(Cluster cluster, ChangeSet stored,
                                                      EngineContext context) {
  if (stored.node_edits && !stored.node_edits->IsEmpty())
    WEFT_RETURN_IF_ERROR(
        Assign(WithContext("the nodes that scontrol has changed do not fit the configuration",
                           WithNodeEdits(cluster, *stored.node_edits)),
               cluster));
  for (const std::string& warning : ReplayEdits(stored.partition_edits, cluster))
    spdlog::warn("{}", warning);
  spdlog::info("epoch {} begins with {} jobs", stored.epoch, stored.jobs.size());
  std::unique_ptr<Engine> engine(new Engine(std::move(context), stored.epoch));
  engine->core_ = std::make_unique<Core>(std::move(cluster), std::move(stored), *engine->journal_,
                                         engine->clock_.Read().without_jump);
  WEFT_RETURN_IF_ERROR(engine->core_->CatchUp());
  std::vector<Task> none;
  WEFT_RETURN_IF_ERROR(engine->RunBatch(0, none));
  engine->thread_ = std::thread([self = engine.get()] { self->Loop(); });
  return engine;
}

Engine::~Engine() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Engine::Enqueue(Sender sender, Task task) {
  {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return tasks_.CountOf(sender) < kLongestQueue; });
    tasks_.Push(sender, std::move(task));
  }
  has_work_.notify_one();
}

Engine::Task Engine::TakeTask() {
  const std::scoped_lock lock(mutex_);
  return tasks_.Pop();
}

size_t Engine::QueueLength() {
  const std::scoped_lock lock(mutex_);
  return tasks_.size();
}

void Engine::Post(std::function<void(Core&)> event, std::function<void(const absl::Status&)> done) {
  Enqueue(std::nullopt, {std::move(event), std::move(done)});
}

absl::Status Engine::Await(Sender sender, std::function<void(Core&)> event,
                           std::function<void(Core&)> sequel) {
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> committed = promise->get_future();
  Enqueue(sender,
          {std::move(event), [promise](const absl::Status& status) { promise->set_value(status); },
           std::move(sequel)});
  return committed.get();
}

absl::Status Engine::CallInSlices(const Caller& caller, absl::FunctionRef<bool(Core&)> step,
                                  size_t& committed) {
  committed = 0;
  for (bool more = true; more;) {
    size_t steps = 0;
    WEFT_RETURN_IF_ERROR(Await(caller.owner.uid, [&](Core& core) {
      const Clock::time_point until = Clock::now() + kLongestSlice;
      do {
        more = step(core);
        ++steps;
      } while (more && Clock::now() < until);
    }));
    committed += steps;
  }
  return absl::OkStatus();
}

// The core counts whole seconds, so only the first batch of each second needs the signs.
void Engine::PassClientSigns(Time now) {
  if (std::exchange(signs_taken_at_, now) == now) return;
  for (const ClientSign& sign : attend_calls_.TakeSigns(SinceBoot())) core_->AcceptClientSign(sign);
}

absl::Status Engine::Commit(const ChangeSet& changes) {
  const Clock::time_point began = Clock::now();
  absl::Status status = journal_->Commit(changes);
  status.ok() ? statistics_.CountCommit(changes.events, Clock::now() - began)
              : statistics_.CountFailedCommit();
  return status;
}

void Engine::NoteBatch(const Snapshot* before, const BatchResult& result,
                       Statistics::Elapsed finishing) {
  const std::shared_ptr<const Snapshot> after = snapshot();
  if (before == nullptr || before->plan != after->plan)
    statistics_.CountPass(*after->plan, finishing);
  for (const AuditRecord& record : result.changes.audit) LogAuditRecord(record);
  LogNodeChanges(before, *after, result);
  LogInterruptions(before, result);
  Time earliest = kNever;
  for (const auto* jobs : {&result.changes.jobs, &result.changes.imported_jobs}) {
    for (const Job& job : *jobs) {
      if (HasEnded(job.state)) earliest = std::min(earliest, job.end_time);
    }
  }
  for (const EndedStep& ended : result.changes.steps)
    earliest = std::min(earliest, std::max(ended.step.result.end_time, ended.step.start_time));
  // Only this thread lowers the value, so a TakeEarliestEnd in between loses nothing.
  earliest_end_ = std::min(earliest_end_.load(), earliest);
  if (!spdlog::should_log(spdlog::level::debug)) return;
  for (const JobEvent& event : result.changes.events)
    spdlog::debug("job {} is {}{}{}", JobOf(event).Label(), std::string(StateName(event.state)),
                  event.nodes.empty() ? "" : " on ", event.nodes);
}

absl::Status Engine::RunBatch(size_t waiting, std::vector<Task>& tasks) {
  const auto [without_jump, jump] = clock_.Read();
  core_->Begin(without_jump);
  if (jump != Duration()) core_->ShiftClock(jump);
  PassClientSigns(without_jump);
  for (const Clock::time_point until = Clock::now() + kLongestBatch;
       tasks.size() < waiting && (tasks.empty() || Clock::now() < until);)
    tasks.emplace_back(TakeTask()).event(*core_);
  has_room_.notify_all();
  const Clock::time_point events_done = Clock::now();
  if (std::ranges::any_of(tasks, [](const Task& task) { return task.sequel != nullptr; }))
    core_->Decide();
  for (const Task& task : tasks) {
    if (task.sequel) task.sequel(*core_);
  }
  BatchResult result = core_->Finish();
  const Clock::duration finishing = Clock::now() - events_done;
  if (!result.changes.empty()) {
    WEFT_RETURN_IF_ERROR(Commit(result.changes));
  } else if (!tasks.empty() || !result.orders.empty() || !result.fences.empty() ||
             !result.programs.empty()) {
    WEFT_RETURN_IF_ERROR(journal_->Confirm());
  }
  if (jump != Duration()) {
    clock_.Accept(jump);
    spdlog::warn("the clock was set by {} s; running jobs keep the time that they have left",
                 jump.count());
  }
  const std::shared_ptr<const Snapshot> before = snapshot();
  Publish();
  for (const AgentId agent : result.dismissed) outboxes_.Close(agent);
  for (const FenceRequest& fence : result.fences)
    fencer_.Start(snapshot()->cluster().settings.hosts.fence_program, fence);
  outboxes_.Deliver(std::move(result.orders));
  job_waiters_.Wake(result.changes);
  programs_.Start(std::move(result.programs));
  mailer_.Send(snapshot()->cluster().settings.mail_program, std::move(result.mail));
  NoteBatch(before.get(), result, finishing);
  return absl::OkStatus();
}

// After a failed commit the core holds changes that are not on disk, so it is rebuilt from the
// stored state. Queries go on reading the last snapshot meanwhile.
void Engine::Recover(const absl::Status& failure) {
  if (absl::IsAborted(failure)) Restart(failure.message());
  spdlog::error("cannot commit; going back to the stored state: {}",
                std::string(failure.message()));
  const absl::Status restored = [this] {
    WEFT_ASSIGN_OR_RETURN(ChangeSet stored, journal_->Load());
    core_ = std::make_unique<Core>(snapshot()->cluster(), std::move(stored), *journal_,
                                   clock_.Read().without_jump);
    return core_->CatchUp();
  }();
  if (!restored.ok()) {
    spdlog::critical("the stored state is unreadable: {}", std::string(restored.message()));
    std::_Exit(1);
  }
  outboxes_.CloseAll();  // The new core knows no agent, so each must connect again.
}

void Engine::Loop() {
  // After a failed commit, timers must wait until this time before they cause another batch.
  Clock::time_point not_before;
  while (true) {
    size_t waiting = 0;
    {
      // The sleep is kept short, so that a clock step is noticed soon.
      const auto left =
          std::min(core_->NextWake(), Now() + Duration(2)) - std::chrono::system_clock::now();
      const Clock::time_point wake =
          std::max(Clock::now() + std::max<Clock::duration>(left, {}), not_before);
      std::unique_lock lock(mutex_);
      has_work_.wait_until(lock, wake, [this] { return stopping_ || !tasks_.empty(); });
      if (stopping_ && tasks_.empty()) return;
      waiting = tasks_.size();
    }
    if (waiting == 0 && core_->NextWake() > Now() && clock_.Read().jump == Duration()) continue;
    std::vector<Task> tasks;
    absl::Status status = RunBatch(waiting, tasks);
    not_before = status.ok() ? Clock::time_point() : Clock::now() + Duration(2);
    if (!status.ok()) {
      Recover(status);
      status = absl::InternalError(absl::StrCat(
          "I/O error writing the controller's state, so nothing was changed: ", status.message()));
    }
    for (const Task& task : tasks) {
      if (task.done) task.done(status);
    }
  }
}

void Engine::Publish() {
  std::shared_ptr<const Snapshot> next = std::make_shared<Snapshot>(core_->TakeSnapshot());
  const std::scoped_lock lock(snapshot_mutex_);
  snapshot_.swap(next);  // The earlier snapshot is freed after the mutex is released.
}

std::shared_ptr<const Snapshot> Engine::snapshot() {
  const std::scoped_lock lock(snapshot_mutex_);
  return snapshot_;
}

absl::Status AfterPartialCommit(const absl::Status& failure, size_t committed, Text noun) {
  if (committed == 0) return failure;
  return WithContext(absl::StrCat("The request was carried out for ",
                                  Plural(static_cast<int64_t>(committed), noun), ". For the rest"),
                     failure);
}

}  // namespace weft
