#include "failover/leading_journal.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>

#include "absl/functional/function_ref.h"
#include "codec/stored.h"
#include "os/periodic.h"
#include "os/process.h"

namespace weft {
namespace {

using std::chrono::milliseconds;

// The life of the etcd lease: a standby takes over this long after the leader last renewed it.
constexpr Duration kLeaseLife(5);

// Limits on the log's size. A standby that is further behind copies the database instead.
constexpr size_t kMostEntriesKept = 50'000;
constexpr size_t kMostBytesKept = size_t{256} << 20U;

class LeadingJournal final : public Journal {
 public:
  LeadingJournal(SharedLog& log, LeaderState seen, std::unique_ptr<Journal> local, Position own,
                 int64_t lease, milliseconds granted_at, OnLeadLost deposed)
      : log_(log),
        seen_(std::move(seen)),
        local_(std::move(local)),
        epoch_(own.epoch),
        lease_(lease),
        leader_revision_(seen_.leader_revision),
        renewed_at_(granted_at),
        deposed_(std::move(deposed)),
        renewer_(std::in_place, milliseconds(500), [this] { Renew(); }),
        trimmer_(std::in_place, Duration(10), [this] { Trim(); }) {}

  LeadingJournal(const LeadingJournal&) = delete;
  LeadingJournal& operator=(const LeadingJournal&) = delete;
  ~LeadingJournal() override {
    renewer_.reset();
    trimmer_.reset();
    log_.etcd().RevokeLease(lease_).IgnoreError();
  }

  absl::Status Commit(const ChangeSet& changes) override {
    stored::LogEntry entry;
    entry.set_previous_epoch(epoch_);
    *entry.mutable_changes() = Encode(changes);
    WEFT_ASSIGN_OR_RETURN(const std::string sealed, log_.Seal(entry));
    WEFT_RETURN_IF_ERROR(RetryWhileLeading(
        [&] { return log_.Append({changes.epoch, changes.sequence}, sealed, seen_); }));
    epoch_ = changes.epoch;
    Count(changes.sequence, sealed.size());
    // The batch is committed in etcd, so a controller that cannot store it must give up the lead to
    // one that can.
    const absl::Status stored = local_->Commit(changes);
    return stored.ok() ? stored : absl::AbortedError(stored.message());
  }

  absl::Status Confirm() override {
    return RetryWhileLeading([this] { return log_.Check(seen_); });
  }
  bool Leads() const override { return SinceBoot() < renewed_at_.load() + kLeaseLife; }

  absl::StatusOr<ChangeSet> Load() override { return local_->Load(); }
  absl::StatusOr<ChangeSet> ReadProgress() override { return local_->ReadProgress(); }
  absl::StatusOr<std::vector<Job>> Ended(const JobRef& ref) override { return local_->Ended(ref); }
  absl::Status VisitEnded(Time since, absl::FunctionRef<void(const Job&)> visit) override {
    return local_->VisitEnded(since, visit);
  }
  absl::StatusOr<JobId> FindSubmission(Uid uid, const std::string& idempotency_key) override {
    return local_->FindSubmission(uid, idempotency_key);
  }
  absl::StatusOr<bool> IsPayloadPurged(JobId submission) override {
    return local_->IsPayloadPurged(submission);
  }

 private:
  // Every final failure becomes Aborted, which ends the lead: this controller cannot know whether
  // etcd took the write, and only the next leader will find out.
  absl::Status RetryWhileLeading(absl::FunctionRef<absl::Status()> call) const {
    absl::Status status;
    WaitUntil(2 * kLeaseLife, [&] {
      status = call();
      return status.ok() || absl::IsAborted(status) || !Leads();
    });
    return status.ok() ? status : absl::AbortedError(status.message());
  }

  // etcd renews its leases without consulting a quorum, and even if the leader's key is gone. So
  // a renewal counts only once a read has confirmed it.
  absl::Status RenewAndConfirm() {
    WEFT_RETURN_IF_ERROR(log_.etcd().RenewLease(lease_));
    WEFT_ASSIGN_OR_RETURN(const LeaderState current, log_.ReadLeaderState());
    return current.leader_revision == leader_revision_
               ? absl::OkStatus()
               : absl::NotFoundError("etcd does not have it as the leader");
  }

  void Renew() {
    const milliseconds asked_at = SinceBoot();
    const absl::Status status = RenewAndConfirm();
    if (status.ok()) renewed_at_ = asked_at;
    if (!status.ok() && (absl::IsNotFound(status) || !Leads())) deposed_(status);
  }

  void Count(uint64_t sequence, size_t bytes) {
    sizes_.push_back(bytes);
    for (bytes_ += bytes;
         sizes_.size() > 1 && (sizes_.size() > kMostEntriesKept || bytes_ > kMostBytesKept);
         sizes_.pop_front()) {
      bytes_ -= sizes_.front();
      droppable_ = sequence + 1 - sizes_.size();
    }
    if (sequence > kMostEntriesKept)
      droppable_ = std::max(droppable_.load(), sequence - kMostEntriesKept);
  }

  void Trim() {
    if (const uint64_t last = droppable_; last > dropped_ && Leads() && log_.Trim(last).ok())
      dropped_ = last;
  }

  SharedLog& log_;
  LeaderState seen_;
  std::unique_ptr<Journal> local_;
  uint64_t epoch_;
  int64_t lease_;
  int64_t leader_revision_;  // A copy for the renewer's thread, since commits change seen_.
  std::atomic<milliseconds> renewed_at_;
  OnLeadLost deposed_;

  std::deque<size_t> sizes_;
  size_t bytes_ = 0;
  std::atomic<uint64_t> droppable_ = 0;
  uint64_t dropped_ = 0;

  std::optional<Periodic> renewer_;
  std::optional<Periodic> trimmer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> TakeLead(SharedLog& log, const std::string& name,
                                                  LeaderState seen, std::unique_ptr<Journal>& local,
                                                  OnLeadLost deposed) {
  WEFT_ASSIGN_OR_RETURN(const ChangeSet progress, local->ReadProgress());
  const Position own{progress.epoch, progress.sequence};
  const milliseconds granted_at = SinceBoot();
  WEFT_ASSIGN_OR_RETURN(const int64_t lease, log.etcd().GrantLease(kLeaseLife));
  WEFT_RETURN_IF_ERROR(log.Claim(name, lease, seen));
  // Erase the entry that the last leader may have left half written. If this database is not at the
  // log's head, erase the whole log.
  WEFT_RETURN_IF_ERROR(log.Erase(seen.head == own ? own.sequence + 1 : 0, UINT64_MAX, seen));
  return std::make_unique<LeadingJournal>(log, std::move(seen), std::move(local), own, lease,
                                          granted_at, std::move(deposed));
}

}  // namespace weft
