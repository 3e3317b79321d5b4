// The part of State that replaces the configuration, the accounts and the reservations. Each edit
// re-enters only the jobs that it affects.
#include <algorithm>

#include "sched/placement/cluster_comparison.h"
#include "state/state.h"

namespace weft {
namespace {

void AppendIds(const std::vector<JobId>& more, std::vector<JobId>& ids) {
  ids.insert(ids.end(), more.begin(), more.end());
}

// Brings the classifier up to date with `live`, and returns the jobs whose class or effective
// limits have changed.
std::vector<JobId> UpdateClassifier(const Snapshot& live, const JobIndex& index,
                                    Classifier& classifier) {
  const Classifier::Outdated outdated =
      classifier.Update(live.layout, live.accounts, live.reservations);
  std::vector<JobId> ids;
  for (const auto& job_class : outdated.classes) AppendIds(index.WaitingIn(job_class.get()), ids);
  for (const auto& limits : outdated.limits) AppendIds(index.StartedUnder(limits.get()), ids);
  return ids;
}

// The started jobs whose node claims or timers were computed from something in `before` that has
// changed. A job may be listed more than once.
std::vector<JobId> StartedJobsAffected(const Layout& before, const Snapshot& live,
                                       const JobIndex& index) {
  if (before.cluster().settings.over_time_limit != live.cluster().settings.over_time_limit)
    return index.Started();
  std::vector<JobId> ids;
  for (NodeIndex node = 0; node < live.cluster().nodes.size(); ++node) {
    if (live.layout->SameColumns(before, node)) continue;
    for (const NodeJob& running : live.node(node).jobs) ids.push_back(running.job);
  }
  return ids;
}

}  // namespace

void State::SetCluster(Cluster cluster, std::vector<PartitionEdit> edits, Accounts stored,
                       std::shared_ptr<const AccountTree> tree) {
  batch_.changes.edits_changed |= edits != *live_.partition_edits;
  if (cluster.text != live_.cluster().text) batch_.changes.config = cluster.text;
  live_.partition_edits = std::make_shared<std::vector<PartitionEdit>>(std::move(edits));
  next_job_id_ = std::max(next_job_id_, cluster.settings.first_job_id);
  // The store may still hold the status of an earlier node that had the name.
  for (const Node& node : cluster.nodes) {
    if (!live_.layout->FindNode(node.name)) batch_.changes.nodes.push_back({.name = node.name});
  }
  ReplaceAccounts(std::move(stored), std::move(tree));

  const std::shared_ptr<const Layout> before = live_.layout;
  if (!CanShareClasses(before->cluster(), cluster)) {
    live_.layout = std::make_shared<Layout>(std::move(cluster));
    return Rebuild();
  }
  live_.layout = std::make_shared<Layout>(std::move(cluster), before.get());
  response_check_due_ = now_;  // SlurmdTimeout may have changed.
  std::vector<JobId> affected = UpdateClassifier(live_, job_index_, *classifier_);
  AppendIds(StartedJobsAffected(*before, live_, job_index_), affected);
  // Claims on the old columns must leave the old resource plan, and never enter the new one.
  std::vector<Job> jobs = EraseAll(std::move(affected));
  scheduler_->ResetResourcePlan(live_.layout, WindowsOf(*live_.layout, *live_.reservations));
  InsertAll(std::move(jobs));
}

void State::SetAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  ReplaceAccounts(std::move(stored), std::move(tree));
  InsertAll(EraseAll(UpdateClassifier(live_, job_index_, *classifier_)));
}

void State::SetReservations(Reservations reservations) {
  live_.reservations = std::make_shared<Reservations>(std::move(reservations));
  batch_.changes.reservations_changed = true;
  scheduler_->ResetResourcePlan(live_.layout, WindowsOf(*live_.layout, *live_.reservations));
  InsertAll(EraseAll(UpdateClassifier(live_, job_index_, *classifier_)));
}

void State::ReplaceAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  if (stored.entities != live_.stored_accounts->entities)
    batch_.changes.accounts = live_.stored_accounts = std::make_shared<Accounts>(std::move(stored));
  live_.accounts = std::move(tree);
  usage_tracker_->SetTree(live_.accounts, now_);
  scheduler_->RequestPass();
}

std::vector<Job> State::EraseAll(std::vector<JobId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  std::vector<Job> jobs;
  jobs.reserve(ids.size());
  for (const JobId id : ids) {
    jobs.push_back(*live_.FindJob(id));
    Erase(id);
  }
  return jobs;
}

void State::InsertAll(std::vector<Job> jobs) {
  if (jobs.empty()) return;
  for (Job& job : jobs) Insert(std::move(job), nullptr);
  PutPreemptorsFirst();
}

absl::Status State::CatchUpUsage() {
  return history_.VisitEnded(
      usage_tracker_->usage().charged_until() + Duration(1), [this](const Job& job) {
        if (!job.attempt) return;
        live_.run_times.Learn(job);
        const Charge charge = ChargeOf(
            *live_.layout,
            classifier_->LimitsIn(AssociationKeyOf(*job.spec), job.attempt->allocation->partition),
            job);
        usage_tracker_->Bill(cluster().settings, job, charge, job.end_time);
      });
}

}  // namespace weft
