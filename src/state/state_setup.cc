// The part of State that replaces the configuration, the accounts and the reservations. Each edit
// re-enters only the jobs that it affects.
#include <algorithm>

#include "sched/placement/cluster_comparison.h"
#include "state/state.h"
#include "state/timing.h"

namespace weft {
namespace {

void AppendIds(const std::vector<JobId>& more, std::vector<JobId>& ids) {
  ids.insert(ids.end(), more.begin(), more.end());
}

// The started jobs whose node claims or timers were computed from something in `before` that has
// changed. A job may be listed more than once.
std::vector<JobId> StartedJobsAffected(const Layout& before, const Snapshot& live,
                                       const JobIndex& index) {
  const auto has_new_over_time = [&](const Partition& each) {
    return OverTimeLimitOf(before.cluster(), each.name) !=
           OverTimeLimitOf(live.cluster(), each.name);
  };
  if (std::ranges::any_of(before.cluster().partitions, has_new_over_time)) return index.Started();
  std::vector<JobId> ids;
  for (NodeIndex node = 0; node < live.cluster().nodes.size(); ++node) {
    if (live.layout->SameColumns(before, node)) continue;
    for (const NodeJob& running : live.node(node).jobs) ids.push_back(running.job);
  }
  return ids;
}

}  // namespace

std::vector<JobId> State::UpdateClassifier() {
  const Classifier::Outdated outdated =
      tables_.classifier->Update(live().layout, live().accounts, live().reservations);
  std::vector<ClassId> classes;
  for (const auto& job_class : outdated.classes) {
    if (const ClassId id = jobs_.classes_.IdOf(job_class.get()); id != kNoClass)
      classes.push_back(id);
  }
  std::vector<JobId> ids = jobs_.RenewClasses(classes);
  for (const auto& limits : outdated.limits)
    AppendIds(jobs_.index().StartedUnder(limits.get()), ids);
  return ids;
}

void State::Renumber(Cluster cluster) {
  // Claims hold indexes, so the started jobs leave the old resource plan and enter the new one.
  std::vector<Job> jobs = jobs_.EraseAll(jobs_.index().Started());
  Snapshot& live = tables_.live;
  live.layout = std::make_shared<Layout>(std::move(cluster), nullptr, live.layout->user_tracking());
  tables_.classifier = std::make_unique<Classifier>(live.layout, live.accounts, live.reservations);
  tables_.scheduler->Renumber(live.layout, WindowsOf(*live.layout, *live.reservations));
  nodes_.Build(nodes_.Entries());
  std::ranges::move(jobs_.EraseAll(jobs_.RenewClasses(jobs_.classes_.Ids())),
                    std::back_inserter(jobs));
  jobs_.InsertAll(std::move(jobs));
}

void State::SetCluster(Cluster cluster, std::vector<PartitionEdit> edits, Accounts stored,
                       std::shared_ptr<const AccountTree> tree) {
  tables_.batch.changes().edits_changed |= edits != *tables_.live.partition_edits;
  if (cluster.text != tables_.live.cluster().text) tables_.batch.changes().config = cluster.text;
  if (cluster.node_edits != tables_.live.cluster().node_edits)
    tables_.batch.changes().node_edits =
        cluster.node_edits ? cluster.node_edits : std::make_shared<NodeEdits>();
  nodes_.RequestUpkeep(now());
  tables_.live.partition_edits = std::make_shared<std::vector<PartitionEdit>>(std::move(edits));
  jobs_.next_job_id_ = std::max(jobs_.next_job_id_, cluster.settings.first_job_id);
  // The store may still hold the record of an earlier node that had the name.
  for (const Node& node : cluster.nodes) {
    if (!tables_.live.layout->FindNode(node.name))
      tables_.batch.changes().nodes.push_back({.name = node.name});
  }
  ReplaceAccounts(std::move(stored), std::move(tree));

  const std::shared_ptr<const Layout> before = tables_.live.layout;
  if (!HaveSameClassSettings(before->cluster(), cluster)) {
    tables_.live.layout =
        std::make_shared<Layout>(std::move(cluster), nullptr, before->user_tracking());
    return Build(LiveJobs(), nodes_.Entries());
  }
  if (!HaveSameIndexes(before->cluster(), cluster)) return Renumber(std::move(cluster));
  nodes_.set_response_check_due(now());  // SlurmdTimeout may have changed.
  ReplaceLayout(
      std::make_shared<Layout>(std::move(cluster), before.get(), before->user_tracking()));
}

void State::TrackUsersEverywhere() {
  if (live().layout->user_tracking() == UserTracking::kEverywhere) return;
  ReplaceLayout(
      std::make_shared<Layout>(cluster(), live().layout.get(), UserTracking::kEverywhere));
}

void State::ReplaceLayout(std::shared_ptr<const Layout> layout) {
  const std::shared_ptr<const Layout> before =
      std::exchange(tables_.live.layout, std::move(layout));
  std::vector<JobId> affected = UpdateClassifier();
  AppendIds(StartedJobsAffected(*before, tables_.live, jobs_.index()), affected);
  // Claims on the old columns must leave the old resource plan, and never enter the new one.
  std::vector<Job> jobs = jobs_.EraseAll(std::move(affected));
  tables_.scheduler->ResetResourcePlan(tables_.live.layout,
                                       WindowsOf(*tables_.live.layout, *tables_.live.reservations));
  jobs_.InsertAll(std::move(jobs));
}

void State::SetAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  ReplaceAccounts(std::move(stored), std::move(tree));
  jobs_.InsertAll(jobs_.EraseAll(UpdateClassifier()));
}

void State::SetReservations(Reservations reservations) {
  tables_.live.reservations = std::make_shared<Reservations>(std::move(reservations));
  tables_.batch.changes().reservations_changed = true;
  jobs_.TrackReservations();
  if (std::ranges::any_of(*tables_.live.reservations, &Reservation::ReplacesNodes))
    nodes_.RequestUpkeep(now());
  tables_.scheduler->ResetResourcePlan(tables_.live.layout,
                                       WindowsOf(*tables_.live.layout, *tables_.live.reservations));
  jobs_.InsertAll(jobs_.EraseAll(UpdateClassifier()));
}

void State::SetHosts(Hosts hosts) {
  tables_.batch.changes().hosts = tables_.live.hosts = std::make_shared<Hosts>(std::move(hosts));
}

void State::SetTriggers(Triggers triggers) {
  tables_.batch.changes().triggers = tables_.live.triggers =
      std::make_shared<Triggers>(std::move(triggers));
}

void State::SetCrontabs(Crontabs crontabs) {
  tables_.batch.changes().crontabs = tables_.live.crontabs =
      std::make_shared<Crontabs>(std::move(crontabs));
}

void State::SetTokenKey(TokenKey key) {
  tables_.batch.changes().token_key = tables_.live.token_key =
      std::make_shared<TokenKey>(std::move(key));
}

void State::StoreAccounts(Accounts stored) {
  const Accounts& before = *tables_.live.stored_accounts;
  const std::vector<Entity>& ids = tables_.live.accounts->merged.ids;
  if (stored.entities == before.entities && ids == before.ids) return;
  stored.ids = ids;
  tables_.batch.changes().accounts = tables_.live.stored_accounts =
      std::make_shared<Accounts>(std::move(stored));
}

void State::ReplaceAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  tables_.live.accounts = std::move(tree);
  StoreAccounts(std::move(stored));
  tables_.usage->SetTree(tables_.live.accounts, tables_.now);
  tables_.scheduler->RequestPass();
}

}  // namespace weft
