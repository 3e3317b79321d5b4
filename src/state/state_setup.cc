// The part of State that replaces the configuration, the accounts and the reservations.
#include <algorithm>

#include "state/state.h"

namespace weft {

void State::TakeAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  if (stored.entities != live_.stored_accounts->entities)
    batch_.changes.accounts = live_.stored_accounts = std::make_shared<Accounts>(std::move(stored));
  live_.accounts = std::move(tree);
  usage_tracker_->SetTree(live_.accounts, now_);
  scheduler_->RequestPass();
}

void State::TakeReservations(Reservations reservations) {
  live_.reservations = std::make_shared<Reservations>(std::move(reservations));
  batch_.changes.reservations_changed = true;
}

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
  live_.layout = std::make_shared<Layout>(std::move(cluster));
  SetAccounts(std::move(stored), std::move(tree));
}

void State::SetAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree) {
  TakeAccounts(std::move(stored), std::move(tree));
  Rebuild();
}

void State::ExtendAccounts(Accounts stored, std::shared_ptr<const AccountTree> tree, Uid user) {
  TakeAccounts(std::move(stored), std::move(tree));
  if (!classifier_->Extend(live_.accounts, user)) Rebuild();
}

void State::SetReservations(Reservations reservations) {
  TakeReservations(std::move(reservations));
  Rebuild();
}

void State::MoveReservations(Reservations reservations) {
  TakeReservations(std::move(reservations));
  scheduler_->MoveWindows(WindowsOf(*live_.layout, *live_.reservations));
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
