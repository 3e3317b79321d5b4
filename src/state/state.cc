#include "state/state.h"

#include <algorithm>

#include "config/build_tree.h"
#include "model/devices.h"
#include "state/resumers.h"

namespace weft {

State::State(Cluster cluster, ChangeSet stored, History& history, Time now)
    : history_(history),
      tables_{now, Batch(stored.epoch)},
      jobs_(tables_, nodes_, history, stored) {
  Snapshot& live = tables_.live;
  jobs_.next_job_id_ = std::max(jobs_.next_job_id_, cluster.settings.first_job_id);
  if (cluster.text && (!stored.config || *stored.config != *cluster.text))
    tables_.batch.changes().config = cluster.text;
  live.sequence = stored.sequence;
  live.hosts = stored.hosts ? stored.hosts : std::make_shared<Hosts>();
  live.triggers = stored.triggers ? stored.triggers : std::make_shared<Triggers>();
  live.crontabs = stored.crontabs ? stored.crontabs : std::make_shared<Crontabs>();
  live.token_key = stored.token_key;
  for (const NodeRecord& record : stored.nodes) {
    if (const auto index = cluster.FindNode(record.name);
        index && cluster.nodes[*index].detects_gpus)
      AdoptGpus(record.gpus, cluster.nodes[*index]);
  }
  const bool tracks_users =
      std::ranges::any_of(stored.jobs, [](const Job& job) { return job.request->exclusive_user; });
  live.layout = std::make_shared<Layout>(
      std::move(cluster), nullptr,
      tracks_users ? UserTracking::kEverywhere : UserTracking::kByPartition);
  live.partition_edits =
      std::make_shared<std::vector<PartitionEdit>>(std::move(stored.partition_edits));
  live.reservations = std::make_shared<Reservations>(std::move(stored.reservations));
  live.stored_accounts = stored.accounts ? stored.accounts : std::make_shared<Accounts>();
  live.accounts = std::make_shared<AccountTree>(
      BuildTree(live.cluster().accounts, *live.stored_accounts).value());
  StoreAccounts(*live.stored_accounts);
  tables_.usage = std::make_unique<UsageTracker>(
      stored.usage ? *stored.usage : UsageBook{now, now, now}, live.accounts, now);
  live.began = tables_.usage->usage().began();
  if (stored.usage) live.run_times = RunTimes(stored.usage->recent_runs);
  stores_usage_ = !stored.usage;

  std::vector<NodeEntry> nodes;
  nodes.reserve(stored.nodes.size());
  for (NodeRecord& record : stored.nodes)
    nodes.push_back({.record = std::move(record), .unresponsive_since = now, .idle_since = now});
  Build(std::move(stored.jobs), std::move(nodes));
}

void State::Build(std::vector<Job> jobs, std::vector<NodeEntry> nodes) {
  const Snapshot& live = tables_.live;
  tables_.usage->ClearCounters();
  tables_.classifier = std::make_unique<Classifier>(live.layout, live.accounts, live.reservations);
  tables_.scheduler =
      std::make_unique<Scheduler>(live.layout, WindowsOf(*live.layout, *live.reservations));
  nodes_.Build(std::move(nodes));
  jobs_.Build(std::move(jobs));
}

std::vector<Job> State::LiveJobs() const {
  std::vector<Job> jobs;
  live().jobs.ForEach([&jobs](const JobEntry& entry) { jobs.push_back(entry.job); });
  return jobs;
}

absl::Status State::CatchUp() {
  WEFT_RETURN_IF_ERROR(jobs_.dependents().ReadUntold(history_));
  return history_.VisitEnded(
      tables_.usage->usage().charged_until() + Duration(1), [this](const Job& job) {
        // An imported job is already in the usage that came with it.
        if (!job.attempt || job.spec->imported) return;
        tables_.live.run_times.Learn(job);
        const Charge charge =
            ChargeOf(*tables_.live.layout,
                     tables_.classifier->LimitsIn(AssociationKeyOf(*job.spec),
                                                  job.attempt->allocation->partition),
                     job);
        tables_.usage->Bill(cluster().settings, job, charge, job.end_time);
      });
}

absl::Status State::CheckWithout(const JobClass& job_class, int64_t count,
                                 absl::FunctionRef<absl::Status()> check) {
  tables_.usage->counters().CountSubmitted(job_class.counters, -count);
  absl::Status status = check();
  tables_.usage->counters().CountSubmitted(job_class.counters, count);
  return status;
}

void State::Bill(const Job& job, Time until) {
  tables_.usage->Bill(cluster().settings, job, *tables_.live.jobs.Find(job.id.value())->charge,
                      until);
}

void State::CloseUsagePeriod() {
  tables_.usage->ClosePeriod(live(), std::max(now(), usage().usage().charged_until()));
  stores_usage_ = true;
  RequestPass();
}

void State::ImportUsage(const UsageBook& earlier, const UsageBook& latest) {
  CloseUsagePeriod();
  tables_.usage->Import(earlier, latest, now());
  tables_.live.began = usage().usage().began();
}

void State::Reweigh() {
  tables_.usage->Reweigh(now());
  const auto has_threshold = [](const Qos& qos) { return qos.flags.enforces_usage_threshold; };
  if (cluster().settings.priority.multifactor ||
      std::ranges::any_of(live().accounts->qos, has_threshold))
    RequestPass();
}

void State::RunPass(absl::FunctionRef<void(JobId, const Booking&, uint32_t)> start,
                    absl::FunctionRef<void(JobId, JobId, const Preemptibility&)> preempt,
                    absl::FunctionRef<void(JobId, Slot, const NodeClaim&)> replace,
                    const PassBudgets& budgets) {
  UsageTracker& tracker = *tables_.usage;
  const auto waited = [this](JobId id) {
    const Time since = live().FindJob(id)->accrue_time;
    return since == kNoTime ? Duration() : now() - since;
  };
  const auto components = [this](JobId leader) {
    std::vector<Scheduler::Component> all;
    for (const JobEntry* entry : live().ComponentsOf(*live().FindJob(leader))) {
      if (!live().IsEligible(*entry, now())) return std::vector<Scheduler::Component>();
      all.push_back({entry->job.id, live().ClassOf(*entry)});
    }
    return all;
  };
  std::vector<Scheduler::Resumer> resumers;
  for (const JobId id : jobs_.resumers()) {
    if (auto resumer = ResumerOf(live(), *tables_.classifier, *live().jobs.Find(id.value()), now()))
      resumers.push_back(*std::move(resumer));
  }
  tables_.scheduler->Pass({now(), *tracker.shares(), live().run_times, tracker.counters(),
                           tracker.usage(), start, preempt, waited, budgets, components, resumers,
                           replace});
}

BatchResult State::TakeBatchResult() {
  jobs_.RecordChanges();
  ChangeSet& changes = tables_.batch.changes();
  if (changes.edits_changed) changes.partition_edits = *tables_.live.partition_edits;
  if (changes.reservations_changed) changes.reservations = *tables_.live.reservations;
  if (std::exchange(stores_usage_, false)) {
    UsageBook stored_usage = tables_.usage->usage().Stored();
    stored_usage.recent_runs = tables_.live.run_times.Stored();
    changes.usage = std::make_shared<UsageBook>(std::move(stored_usage));
  }
  if (!changes.empty()) ++tables_.live.sequence;
  changes.sequence = live().sequence;
  return tables_.batch.Take();
}

Snapshot State::TakeSnapshot() {
  return {tables_.live.sequence,
          tables_.live.layout,
          tables_.live.jobs.Snapshot(),
          tables_.live.classes.Snapshot(),
          tables_.live.arrays.Snapshot(),
          tables_.live.nodes.Snapshot(),
          tables_.scheduler->plan(),
          tables_.live.stored_accounts,
          tables_.live.accounts,
          tables_.usage->shares(),
          tables_.live.reservations,
          tables_.live.partition_edits,
          tables_.live.began,
          tables_.live.hosts,
          tables_.live.run_times.Snapshot(),
          tables_.usage->weighed_usage(),
          tables_.live.triggers,
          tables_.live.crontabs,
          tables_.live.token_key};
}

}  // namespace weft
