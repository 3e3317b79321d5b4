#include "daemon/controller/job_waiters.h"

#include <set>

namespace weft {

JobWaiters::Waiter::Waiter(JobWaiters& all, const std::vector<JobId>& jobs, std::string queue,
                           std::function<void()> wake)
    : all_(all), queue_(std::move(queue)), wake_(std::move(wake)) {
  const std::scoped_lock lock(all_.mutex_);
  for (const JobId job : std::set(jobs.begin(), jobs.end())) {
    std::list<const Waiter*>& waiters = all_.queues_[job][queue_];
    places_[job] = waiters.insert(waiters.end(), this);
  }
}

JobWaiters::Waiter::~Waiter() {
  const std::scoped_lock lock(all_.mutex_);
  for (const auto& [job, place] : places_) {
    Queues& queues = all_.queues_[job];
    std::list<const Waiter*>& waiters = queues[queue_];
    const bool was_first = place == waiters.begin();
    waiters.erase(place);
    if (was_first && !waiters.empty() && !queue_.empty()) waiters.front()->wake_();
    if (waiters.empty()) queues.erase(queue_);
    if (queues.empty()) all_.queues_.erase(job);
  }
}

void JobWaiters::Wake(JobId job) {
  const auto found = queues_.find(job);
  if (found == queues_.end()) return;
  for (const auto& [queue, waiters] : found->second) {
    for (const Waiter* waiter : waiters) {
      waiter->wake_();
      if (!queue.empty()) break;
    }
  }
}

void JobWaiters::Wake(const ChangeSet& changes) {
  const std::scoped_lock lock(mutex_);
  if (queues_.empty()) return;
  std::set<JobId> jobs(changes.removed.begin(), changes.removed.end());
  for (const Job& job : changes.jobs) jobs.insert({job.id, job.SubmissionId()});
  for (const AttemptNodeChange& change : changes.attempt_nodes) jobs.insert(change.job);
  for (const JobEvent& event : changes.events) jobs.insert({event.id, event.array_id, kAnyEvent});
  for (const JobId job : jobs) Wake(job);
}

}  // namespace weft
