// Which jobs wait for which, and the news of starts and ends that they have yet to be told.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "model/change_set.h"
#include "state/endings.h"
#include "state/snapshot.h"

namespace weft {

// A target is the job or array that a term of a dependency names. A target's news is its starts and
// ends. All the news that gathers before the target's turn is told at once, so a thousand tasks
// that end together cost each dependent one check. A batch tells only a limited number of
// dependents. The targets that still have news are stored with the batch, and after a restart their
// news is read from history.
class DependentIndex {
 public:
  // One dependent, and what it is to be told.
  struct Message {
    JobId dependent;
    JobId target;
    const Outcomes& outcomes;
    bool is_latest;  // Otherwise more news of the target follows, and may be of a failure.
  };

  explicit DependentIndex(std::vector<JobId> untold)
      : unread_(untold.begin(), untold.end()), stored_(std::move(untold)) {}
  // Reads the news that the controller before this one had not told.
  absl::Status ReadUntold(History& history);

  // Notes the job as a dependent of those that it waits for.
  void Watch(const Job& job);
  // The job has started, ended or gone back to the queue.
  void Announce(const Job& job);

  bool HasNews() const { return telling_ || !turns_.empty(); }
  // Returns nothing once all dependents have been told. The message is valid until the next call.
  std::optional<Message> NextMessage(const Snapshot& live);
  // The targets with untold news. Returns nothing if they are the same as at the last call.
  std::optional<std::vector<JobId>> TakeUntold();

 private:
  struct Telling {
    JobId target;
    Outcomes outcomes;
    JobId last_told;
  };

  std::vector<Ending>& NewsOf(JobId target);
  void BeginTelling(const Snapshot& live);
  bool HasLaterNews(JobId target) const {
    return news_.contains(target) || unread_.contains(target);
  }

  absl::btree_set<std::pair<JobId, JobId>> dependents_;  // Target, then dependent.
  std::map<JobId, std::vector<Ending>> news_;
  std::deque<JobId> turns_;  // The keys of news_, oldest first.
  std::optional<Telling> telling_;
  std::set<JobId> unread_;
  std::vector<JobId> stored_;
};

}  // namespace weft
