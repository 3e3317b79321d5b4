// A call that waits for a job, without a thread, for as long as that may take.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "daemon/controller/services/client_call.h"
#include "daemon/controller/services/user_workers.h"
#include "rpc/call_queue.h"

namespace weft {

// What a call waits for.
struct Wait {
  // It returns the call's status, or nothing to wait on. It runs at the start, after each change
  // to one of the jobs, and after each part that it has written has gone. It runs a last time, and
  // must then return a status, when the call is cancelled or its patience is spent.
  using Check = std::function<std::optional<absl::Status>(bool is_last)>;

  std::vector<JobId> jobs;  // See JobWaiters.
  Check check;
  Duration patience = kUnlimited;
  std::string queue;             // See JobWaiters.
  bool check_may_block = false;  // It then runs on a worker thread.
  // May be null. The engine's thread calls it when it has published a change to one of the jobs.
  std::function<void()> on_change;
};

// Sends the next part of a streamed reply. A check that calls it must do so once, and wait on.
template <typename Part>
using PartWriter = std::function<void(const Part&)>;

// Where the waiting calls of one listener run. Admissions and checks have workers of their own, so
// that a user whose new calls are throttled still gets answers to the earlier ones.
struct WaitingRoom {
  static constexpr size_t kThreadsPerUser = 32;
  UserWorkers admissions{kThreadsPerUser};
  UserWorkers checks{kThreadsPerUser};
};

class WaitingCall : public std::enable_shared_from_this<WaitingCall> {
 public:
  // Both may use what the call's messages need. `begin` may block.
  struct Method {
    const char* path = nullptr;
    Needs needs = Needs::kRoot;
    std::function<absl::StatusOr<Wait>(const ClientCall&)> begin;
    std::function<void(const absl::Status&, void* tag)> finish;
  };

  WaitingCall(CallQueue& queue, WaitingRoom& room, ServiceContext& services);

  // For gRPC to fill when a client calls. One of the next two follows that.
  grpc::ServerContext& context() { return context_; }
  void Begin(const Origin& origin, Method method);
  void NoteNeverCalled() { CallQueue::DropTag(done_tag_); }
  // Call this before the context goes to gRPC.
  void WatchForCancellation();
  // The tag for a write that a check starts. No check runs until that write is done.
  void* BeginWrite();

 private:
  void Wake();
  void Admit(const Origin& origin);
  void RunChecks();
  void Finish(const absl::Status& status);

  grpc::ServerContext context_;
  CallQueue& queue_;
  WaitingRoom& room_;
  JobWaiters& all_waiters_;
  Method method_;
  Uid user_;  // Whose turns on the workers the call takes.
  void* done_tag_ = nullptr;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> is_overdue_ = false;
  std::atomic<bool> is_writing_ = false;
  // The wake-ups that no check has dealt with yet. Whoever raises this from zero starts the checks,
  // so it starts at one and never returns to zero once the call has finished.
  std::atomic<uint64_t> wakes_ = 1;
  // The rest belongs to whichever thread runs the checks.
  std::unique_ptr<CallAdmission> admission_;
  Wait wait_;
  std::optional<JobWaiters::Waiter> waiter_;
  std::shared_ptr<grpc::Alarm> alarm_;
};

}  // namespace weft
