#include "daemon/controller/engine.h"

#include <spdlog/spdlog.h>

#include <future>

#include "base/text.h"
#include "core/admin/reconfigure.h"
#include "daemon/controller/restart.h"
#include "os/process.h"

namespace weft {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongestQueue = 4096;  // Of each sender.
// These only decide where batches end, which depends on timing anyway.
constexpr std::chrono::milliseconds kLongestSlice(4);
constexpr std::chrono::milliseconds kLongestBatch(10);

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(Cluster cluster, ChangeSet stored,
                                                      EngineContext context) {
  for (const std::string& warning : ReplayEdits(stored.partition_edits, cluster))
    spdlog::warn("{}", warning);
  spdlog::info("epoch {} begins with {} jobs", stored.epoch, stored.jobs.size());
  std::unique_ptr<Engine> engine(new Engine(std::move(context), stored.epoch));
  engine->core_ = std::make_unique<Core>(std::move(cluster), std::move(stored), *engine->journal_,
                                         engine->clock_.Read().unset);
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
  work_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Engine::Enqueue(Sender sender, Task task) {
  {
    std::unique_lock lock(mutex_);
    room_.wait(lock, [&] { return tasks_.CountOf(sender) < kLongestQueue; });
    tasks_.Push(sender, std::move(task));
  }
  work_.notify_one();
}

Engine::Task Engine::TakeTask() {
  const std::scoped_lock lock(mutex_);
  return tasks_.Pop();
}

void Engine::Post(std::function<void(Core&)> event) {
  Enqueue(std::nullopt, {std::move(event), nullptr});
}

absl::Status Engine::Await(Sender sender, std::function<void(Core&)> event) {
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> committed = promise->get_future();
  Enqueue(sender, {std::move(event),
                   [promise](const absl::Status& status) { promise->set_value(status); }});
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

absl::Status Engine::RunBatch(size_t waiting, std::vector<Task>& tasks) {
  const auto [unset, jump] = clock_.Read();
  core_->Begin(unset);
  if (jump != Duration()) core_->ShiftClock(jump);
  for (const Clock::time_point until = Clock::now() + kLongestBatch;
       tasks.size() < waiting && (tasks.empty() || Clock::now() < until);)
    tasks.emplace_back(TakeTask()).event(*core_);
  room_.notify_all();
  BatchResult outcome = core_->Finish();
  if (!outcome.changes.empty()) {
    WEFT_RETURN_IF_ERROR(journal_->Commit(outcome.changes));
  } else if (!tasks.empty() || !outcome.orders.empty() || !outcome.fences.empty()) {
    WEFT_RETURN_IF_ERROR(journal_->Confirm());
  }
  if (jump != Duration()) {
    clock_.Accept(jump);
    spdlog::warn("the clock was set by {} s; running jobs keep the time that they have left",
                 jump.count());
  }
  Publish();
  for (const AgentId agent : outcome.dismissed) outboxes_.Close(agent);
  for (const FenceRequest& fence : outcome.fences)
    fencer_.Start(snapshot()->cluster().settings.hosts.fence_program, fence);
  outboxes_.Deliver(std::move(outcome.orders));
  mailer_.Send(snapshot()->cluster().settings.mail_program, std::move(outcome.mail));
  for (const Job& job : outcome.changes.jobs) {
    if (spdlog::should_log(spdlog::level::debug))
      spdlog::debug("job {} is {}", job.Label(), std::string(StateName(job.state)));
  }
  return absl::OkStatus();
}

// The core has run ahead of the disk, so it is thrown away. Queries go on meanwhile.
void Engine::Recover(const absl::Status& failure) {
  if (absl::IsAborted(failure)) Restart(failure.message());
  spdlog::error("cannot commit; going back to the stored state: {}",
                std::string(failure.message()));
  const absl::Status restored = [this] {
    WEFT_ASSIGN_OR_RETURN(ChangeSet stored, journal_->Load());
    core_ = std::make_unique<Core>(snapshot()->cluster(), std::move(stored), *journal_,
                                   clock_.Read().unset);
    return core_->CatchUp();
  }();
  if (!restored.ok()) {
    spdlog::critical("the stored state is unreadable: {}", std::string(restored.message()));
    std::_Exit(1);
  }
  outboxes_.CloseAll();
}

void Engine::Loop() {
  // After a failure, timers alone do not bring on the next attempt at once.
  Clock::time_point not_before;
  while (true) {
    size_t waiting = 0;
    {
      // Capped, since the clock may be set meanwhile.
      const auto left =
          std::min(core_->NextWake(), Now() + Duration(2)) - std::chrono::system_clock::now();
      const Clock::time_point wake =
          std::max(Clock::now() + std::max<Clock::duration>(left, {}), not_before);
      std::unique_lock lock(mutex_);
      work_.wait_until(lock, wake, [this] { return stopping_ || !tasks_.empty(); });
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
  {
    const std::scoped_lock lock(snapshot_mutex_);
    snapshot_.swap(next);
  }
  published_.notify_all();
}

std::shared_ptr<const Snapshot> Engine::snapshot() {
  const std::scoped_lock lock(snapshot_mutex_);
  return snapshot_;
}

std::shared_ptr<const Snapshot> Engine::AwaitChange(const Snapshot* seen,
                                                    std::chrono::milliseconds patience) {
  std::unique_lock lock(snapshot_mutex_);
  published_.wait_for(lock, patience, [&] { return snapshot_.get() != seen; });
  return snapshot_;
}

absl::Status AfterPartialCommit(const absl::Status& failure, size_t committed, Text noun) {
  if (committed == 0) return failure;
  return WithContext(absl::StrCat("The request was carried out for ",
                                  Plural(static_cast<int64_t>(committed), noun), ". For the rest"),
                     failure);
}

}  // namespace weft
