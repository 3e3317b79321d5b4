// The core's tables, and the indexes that follow from them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "model/change_set.h"
#include "model/orders.h"
#include "sched/queue/classifier.h"
#include "state/dependent_index.h"
#include "state/job_index.h"
#include "state/snapshot.h"
#include "state/usage_tracker.h"

namespace weft {

struct AddressedOrder {
  AgentId agent;
  Order order;
};

struct Mail {
  std::string address;
  std::string subject;
};

// A silent node that FenceProgram is to put out of action.
struct FenceRequest {
  std::string node;
  Time unresponsive_since;
};

// What a batch comes to. The orders and mail may be sent only once the changes are committed.
struct BatchResult {
  ChangeSet changes;
  std::vector<AddressedOrder> orders;
  std::vector<Mail> mail;
  std::vector<FenceRequest> fences;
  std::vector<AgentId> dismissed;  // Their connections are to be closed.
};

// Put is the only way to change a job, and it keeps the queue, the ledger, the timers and the
// record of changes in step. The rules for what may change are in the files beside this one.
class State {
 public:
  // The accounts of the two must make a tree.
  State(Cluster cluster, ChangeSet stored, History& history, Time now);

  const Snapshot& live() const { return live_; }
  const Cluster& cluster() const { return live_.cluster(); }
  Scheduler& scheduler() { return *scheduler_; }
  Time now() const { return now_; }
  size_t job_count() const { return job_count_; }
  uint32_t next_job_id() const { return next_job_id_; }

  void SetTime(Time now) { now_ = now; }
  JobId NewJobId() { return JobId(next_job_id_++); }
  Classifier& classifier() { return *classifier_; }
  UsageTracker& usage_tracker() { return *usage_tracker_; }
  // Charges for the runs that ended after the usage was last stored.
  absl::Status CatchUpUsage();
  absl::Status CatchUpDependents() { return dependents_.ReadUntold(history_); }

  // Adds or replaces a record. One that has ended leaves memory.
  void Put(Job job);
  // Splits `tasks` off a pending record, and returns them under a new id for the caller to Put.
  // Returns the job itself if there is nothing to split.
  Job Detach(Job job, const IndexSet& tasks);
  // Stores a run that a later one is about to replace.
  void KeepEarlierAttempt(Job job) { batch_.changes.jobs.push_back(std::move(job)); }
  void KeepStep(EndedStep step) { batch_.changes.steps.push_back(std::move(step)); }
  // The ended jobs that `ref` names, whether or not their end is committed yet.
  absl::StatusOr<std::vector<Job>> Ended(const JobRef& ref);

  // The states in which the records of an array that asks for mail have ended. History is read only
  // if the array is from before a restart, or was requeued after some of it had ended.
  absl::StatusOr<std::set<JobState>> EndStatesOf(JobId array_id);
  void AddSubmission(StoredSubmission submission);
  absl::StatusOr<JobId> FindSubmission(Uid uid, const std::string& key);

  const RecentEndings& recent_endings() const { return recent_endings_; }
  // Put has it watch the targets of each new record.
  DependentIndex& dependents() { return dependents_; }
  // The records of a submission that wait for their turn as singletons.
  std::vector<JobId> SingletonsOf(JobId submission) const;
  // The submission that is first among its user's jobs of this name: started ones, then by age.
  JobId FirstOfName(const JobSpec& spec) const;

  Time NextWake() const { return timers_.empty() ? kNever : timers_.begin()->first; }
  // Null if nothing is due.
  const Job* FirstDue() const;

  // The names of the nodes whose status was read from the store. It can be asked once.
  absl::flat_hash_set<std::string> TakeRestoredNodes() {
    return std::exchange(restored_nodes_, {});
  }
  void SetNodeRecord(NodeIndex index, NodeRecord record);
  // A new link takes its nodes over. A later one of the same agent keeps those that it still has.
  void SetLink(const std::shared_ptr<const AgentLink>& link);
  void DropLink(AgentId agent);
  // Notes the connection, unless the same agent has said hello on a later one.
  bool IsLatest(const std::string& node, AgentId agent) {
    return (latest_[node] = std::max(latest_[node], agent)) == agent;
  }
  const std::map<AgentId, std::shared_ptr<const AgentLink>>& links() const { return links_; }
  // Null if that connection is closed.
  const AgentLink* FindLink(AgentId agent) const;
  // Those that it has now.
  std::vector<NodeIndex> NodesOf(const AgentLink& link) const;
  void Dismiss(AgentId agent) { batch_.dismissed.push_back(agent); }
  void RequestFence(NodeIndex index, Time again_at);
  // When a node without an agent may next need attention.
  Time response_check_due() const { return response_check_due_; }
  void set_response_check_due(Time time) { response_check_due_ = time; }
  void SetHosts(Hosts hosts) {
    batch_.changes.hosts = live_.hosts = std::make_shared<Hosts>(std::move(hosts));
  }
  // Gives the nodes the GPUs that were last detected on them.
  void AdoptDetectedGpus(Cluster& cluster) const;
  // Whether that has changed since this was last asked.
  bool TakeNewGpus() { return std::exchange(has_new_gpus_, false); }
  // The clock was set. What has taken so long so far has still taken so long.
  void ShiftClock(Duration jump);
  // The agent of one of a started job's nodes, or zero. The script runs on the first.
  AgentId AgentOf(const Job& job, Slot slot = 0) const;
  void Post(Mail mail) { batch_.mail.push_back(std::move(mail)); }
  void Send(AgentId agent, Order order);

  // These classify again only the jobs that the edit affects. `tree` should come from KeepIndexes,
  // or more jobs are affected. SetCluster classifies every job unless CanShareClasses holds.
  void SetCluster(Cluster cluster, std::vector<PartitionEdit> edits, Accounts stored,
                  std::shared_ptr<const AccountTree> tree);
  void SetAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree);
  void SetReservations(Reservations reservations);
  const JobIndex& job_index() const { return job_index_; }

  // As it stands when the batch ends.
  void StoreUsage() { stores_usage_ = true; }
  void KeepOutage(Outage outage) { batch_.changes.outages.push_back(std::move(outage)); }
  // The jobs that are suspended for others.
  const absl::btree_set<JobId>& yielded() const { return yielded_; }

  // Of all a started job's nodes. The list is folded only once, though each node's hooks need it.
  const std::string& HostListOf(const Job& job);
  // Charges for a started job that stops running at `until`.
  void Bill(const Job& job, Time until);
  // Throws if the tables and their indexes disagree, or a job is in an impossible state.
  void CheckInvariants() const;

  BatchResult TakeBatchResult();
  Snapshot TakeSnapshot();

 private:
  // Owner, name, whether it is pending, submission, id.
  using NameKey = std::tuple<Uid, Text, bool, JobId, JobId>;
  static NameKey NameKeyOf(const Job& job);

  void Rebuild();
  void SetNodeAgent(NodeIndex index, std::shared_ptr<const AgentLink> agent);
  void Build(std::vector<Job> jobs, std::vector<NodeEntry> nodes);
  void PutPreemptorsFirst();
  void ReplaceAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree);
  // Together these enter jobs afresh, without storing them. `ids` may have repeats.
  std::vector<Job> EraseAll(std::vector<JobId> ids);
  void InsertAll(std::vector<Job> jobs);
  void EnterPending(JobEntry& entry, std::shared_ptr<const JobClass> known_class);
  void EnterStarted(JobEntry& entry);
  QueueKey KeyOf(const Job& job) const { return weft::KeyOf(cluster().settings.priority, job); }
  void Replace(Job job);
  void Insert(Job job, std::shared_ptr<const JobClass> known_class);
  void Erase(JobId id);
  void NoteEndState(const Job& job, bool is_new);
  void ShareSpec(Job& job);
  void UpdateQueue(const JobEntry& entry);
  void SetJobOnNode(const Job& job, Slot slot, bool present);
  void SetJobOnNodes(const Job& job, bool present);
  // Replace, for a started job that stays the same to the scheduler but for nodes that it gives
  // back.
  void UpdateStarted(const JobEntry& old, Job job);
  void UpdateArray(const Job* before, const Job* after);

  History& history_;
  Time now_;
  uint64_t epoch_;
  uint32_t next_job_id_;
  Snapshot live_;
  size_t job_count_ = 0;

  std::map<AgentId, std::shared_ptr<const AgentLink>> links_;
  std::shared_ptr<const AgentLink> stand_in_;  // It has the nodes of a later configuration too.
  std::map<std::string, AgentId> latest_;
  absl::flat_hash_set<std::string> restored_nodes_;
  Time response_check_due_;
  bool has_new_gpus_ = false;

  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Classifier> classifier_;
  std::unique_ptr<UsageTracker> usage_tracker_;
  JobIndex job_index_;
  absl::btree_set<JobId> yielded_;
  absl::flat_hash_map<JobId, std::string> host_lists_;
  absl::btree_set<std::pair<Time, JobId>> timers_;
  DependentIndex dependents_;
  RecentEndings recent_endings_;
  std::map<JobId, std::set<JobState>> end_states_;
  absl::btree_set<std::pair<JobId, JobId>> singletons_;  // Submission, then record.
  absl::btree_set<NameKey> by_name_;
  absl::flat_hash_map<size_t, std::shared_ptr<const JobSpec>> specs_;  // Recent ones, by hash.

  // Of the current batch.
  BatchResult batch_;
  bool stores_usage_ = false;
  absl::flat_hash_map<std::pair<Uid, std::string>, JobId> keys_;  // Of idempotency.
  absl::btree_set<JobId> changed_;
  absl::btree_set<std::pair<JobId, Slot>> changed_slots_;
  std::map<JobId, Job> ended_;
};

}  // namespace weft
