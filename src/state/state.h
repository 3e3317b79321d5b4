// All that the controller knows. The rules for what may change are in src/core.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "state/job_table.h"
#include "state/node_table.h"

namespace weft {

// Rules read it through live(), and change it through jobs(), nodes() and the setters below. The
// scheduler, the classifier and the limit counters follow from those changes, and are never changed
// from outside.
class State {
 public:
  // The accounts of `cluster` and of `stored` must make a tree together.
  State(Cluster cluster, ChangeSet stored, History& history, Time now);
  // Its tables refer to each other.
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() = default;

  // Reads from history what the last controller had not stored: the charges for the attempts that
  // ended after the usage was last stored, and the news that dependents had not been told.
  absl::Status CatchUp();

  const Snapshot& live() const { return tables_.live; }
  const Cluster& cluster() const { return tables_.live.cluster(); }
  Time now() const { return tables_.now; }
  const UsageTracker& usage() const { return *tables_.usage; }

  JobTable& jobs() { return jobs_; }
  const JobTable& jobs() const { return jobs_; }
  NodeTable& nodes() { return nodes_; }
  const NodeTable& nodes() const { return nodes_; }
  Batch& batch() { return tables_.batch; }

  void SetTime(Time now) { tables_.now = now; }
  // Shifts stored times after a clock step, so that elapsed times and time limits do not change.
  void ShiftClock(Duration jump);

  // These enter again only the jobs that the edit affects. `tree` should come from KeepIndexes, or
  // more jobs are affected. A setting that goes into every class affects every job.
  void SetCluster(Cluster cluster, std::vector<PartitionEdit> edits, Accounts stored,
                  std::shared_ptr<const AccountTree> tree);
  void SetAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree);
  void SetReservations(Reservations reservations);
  void SetHosts(Hosts hosts);
  void SetTriggers(Triggers triggers);
  void SetCrontabs(Crontabs crontabs);
  void SetTokenKey(TokenKey key);
  // To be called before a job with --exclusive=user is queued. It lasts until the next restart.
  void TrackUsersEverywhere();

  // The class that a job would have if it were queued.
  std::shared_ptr<const JobClass> ClassOf(const Job& job) {
    return tables_.classifier->ClassOf(job);
  }
  // Runs `check` as if `count` waiting jobs of the class were not there. It must change nothing.
  absl::Status CheckWithout(const JobClass& job_class, int64_t count,
                            absl::FunctionRef<absl::Status()> check);

  // Charges for a started job that stops running at `until`.
  void Bill(const Job& job, Time until);
  // Decays the usage, charges all running jobs up to now, and stores the result. Usage is stored at
  // no other moment, so a controller that restarts charges only for the jobs that have ended since.
  void CloseUsagePeriod();
  // For RawUsage=.
  void SetUsage(const std::vector<RawUsage>& values) { tables_.usage->SetUsage(values, now()); }
  // Takes `latest` in place of what is left of `earlier`. Both are another scheduler's usage.
  void ImportUsage(const UsageBook& earlier, const UsageBook& latest);
  // Works out the fair shares anew from the usage.
  void Reweigh();

  // For a change that the tables do not see, such as a reservation that begins.
  void RequestPass() { tables_.scheduler->RequestPass(); }
  bool NeedsPass() const { return tables_.scheduler->NeedsPass(); }
  // Of the last pass.
  std::shared_ptr<const Plan> plan() const { return tables_.scheduler->plan(); }
  // One pass of the scheduler. Each callback must Put the job that it is given.
  void RunPass(absl::FunctionRef<void(JobId, const Booking&, uint32_t priority)> start,
               absl::FunctionRef<void(JobId victim, JobId by, const Preemptibility&)> preempt,
               absl::FunctionRef<void(JobId, Slot lost, const NodeClaim&)> replace,
               const PassBudgets& budgets);

  // Ends the batch.
  BatchResult TakeBatchResult();
  Snapshot TakeSnapshot();
  // Throws if the tables and their indexes disagree, or a job is in an impossible state.
  void CheckInvariants() const { jobs_.CheckInvariants(); }

 private:
  // Derives everything anew from these jobs and nodes.
  void Build(std::vector<Job> jobs, std::vector<NodeEntry> nodes);
  std::vector<Job> LiveJobs() const;
  // For a cluster whose nodes, switches or licences have other indexes than before.
  void Renumber(Cluster cluster);
  // For a layout with the same indexes and class settings as the current one.
  void ReplaceLayout(std::shared_ptr<const Layout> layout);
  // Brings the classifier up to date, and returns the jobs that have to be entered again.
  std::vector<JobId> UpdateClassifier();
  // Adds the ids of the tree in force, and stores the result if it differs from what is stored.
  void StoreAccounts(Accounts stored);
  void ReplaceAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree);

  History& history_;
  Tables tables_;
  NodeTable nodes_{tables_};
  JobTable jobs_;
  bool stores_usage_ = false;  // At the end of the current batch.
};

}  // namespace weft
