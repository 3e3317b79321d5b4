// Tells the calls that wait for jobs when those jobs have changed.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "model/change_set.h"

namespace weft {

// A commit costs nothing here for the waiters whose jobs it leaves alone. Thread-safe.
class JobWaiters {
 public:
  // In place of a job's id, this stands for a change of state of any job.
  static constexpr JobId kAnyEvent = kNoJob;

  // Counts as a waiter for as long as it exists. An array's id stands for all of its tasks.
  //
  // Waiters that name the same `queue` want the same thing, so only the first of them is woken, and
  // the next when that one leaves. Otherwise the end of each step would make each of a thousand
  // waiting sruns ask again. `wake` is called with a mutex held, and must only pass the news on.
  class Waiter {
   public:
    Waiter(JobWaiters& all, const std::vector<JobId>& jobs, std::string queue,
           std::function<void()> wake);
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter();

   private:
    friend class JobWaiters;

    JobWaiters& all_;
    std::string queue_;
    std::function<void()> wake_;
    std::map<JobId, std::list<const Waiter*>::iterator> places_;
  };

  // Call this once the changes are in the published snapshot.
  void Wake(const ChangeSet& changes);

 private:
  using Queues =
      std::map<std::string, std::list<const Waiter*>>;  // Those of no queue are under "".

  void Wake(JobId job);

  std::mutex mutex_;
  absl::flat_hash_map<JobId, Queues> queues_;
};

}  // namespace weft
