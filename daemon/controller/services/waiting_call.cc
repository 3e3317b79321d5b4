#include "daemon/controller/services/waiting_call.h"

#include "daemon/controller/services/callers.h"

namespace weft {

WaitingCall::WaitingCall(CallQueue& queue, WaitingRoom& room, ServiceContext& services)
    : queue_(queue),
      room_(room),
      all_waiters_(services.engine.job_waiters()),
      admission_(
          std::make_unique<CallAdmission>(services, [this] { return is_cancelled_.load(); })) {}

void WaitingCall::WatchForCancellation() {
  done_tag_ = CallQueue::Tag([self = shared_from_this()](bool /*ok*/) {
    self->is_cancelled_ = self->context_.IsCancelled();
    self->Wake();
  });
  context_.AsyncNotifyWhenDone(done_tag_);
}

void* WaitingCall::BeginWrite() {
  is_writing_ = true;
  return CallQueue::Tag([self = shared_from_this()](bool was_sent) {
    if (!was_sent) self->is_cancelled_ = true;
    self->is_writing_ = false;
    self->Wake();
  });
}

void WaitingCall::Begin(const Origin& origin, Method method) {
  method_ = std::move(method);
  user_ = origin.user ? origin.user->uid : Uid(UINT32_MAX);
  const absl::Status queued = room_.admissions.Run(
      user_, [self = shared_from_this(), origin] { self->Admit(origin); },
      IsPrivileged(user_) ? Throttle::kMostWaiting : Throttle::kMostOpen);
  if (!queued.ok()) Finish(queued);
}

void WaitingCall::Admit(const Origin& origin) {
  absl::Status status = admission_->Admit(origin, method_.path, method_.needs, 1);
  if (status.ok()) status = Assign(method_.begin(admission_->call()), wait_);
  if (!status.ok()) return Finish(status);
  waiter_.emplace(all_waiters_, wait_.jobs, wait_.queue, [this] {
    if (wait_.on_change) wait_.on_change();
    Wake();
  });
  if (wait_.patience < kUnlimited) {
    alarm_ = queue_.PostAfter(wait_.patience, [self = shared_from_this()] {
      self->is_overdue_ = true;
      self->Wake();
    });
  }
  RunChecks();
}

void WaitingCall::Wake() {
  if (wakes_++ > 0) return;
  queue_.Post([self = shared_from_this()] {
    if (!self->wait_.check_may_block) return self->RunChecks();
    // Without a thread, the check holds up other calls for a moment, which is better than to fail.
    if (!self->room_.checks.Run(self->user_, [self] { self->RunChecks(); }).ok()) self->RunChecks();
  });
}

void WaitingCall::RunChecks() {
  for (uint64_t seen = wakes_; seen > 0; seen = (wakes_ -= seen)) {
    if (is_writing_) continue;
    if (const std::optional<absl::Status> status = wait_.check(is_cancelled_ || is_overdue_))
      return Finish(*status);
    if (absl::Status counted = admission_->NoteWaiting(); !counted.ok()) {
      // The call cannot end here, since the check may have started a write.
      wait_.check = [counted](bool /*is_last*/) { return counted; };
      ++wakes_;
    }
  }
}

void WaitingCall::Finish(const absl::Status& status) {
  waiter_.reset();
  wait_ = {};
  if (alarm_) alarm_->Cancel();
  admission_->Finish(status).IgnoreError();
  admission_.reset();
  method_.finish(status, CallQueue::Tag([self = shared_from_this()](bool /*was_sent*/) {}));
}

}  // namespace weft
