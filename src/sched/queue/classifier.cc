#include "sched/queue/classifier.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.h"
#include "policy/access.h"
#include "sched/placement/reservation_windows.h"
#include "sched/queue/partition_fit.h"

namespace weft {
namespace {

void KeepGraver(std::optional<Obstacle>& obstacle, std::optional<Obstacle> other) {
  if (other && (!obstacle || other->kind > obstacle->kind)) obstacle = std::move(other);
}

}  // namespace

AssociationKey AssociationKeyOf(const JobSpec& spec) {
  return {spec.owner.uid, spec.owner.user, spec.account, std::string(spec.Qos())};
}

Classifier::Classifier(std::shared_ptr<const Layout> layout,
                       std::shared_ptr<const AccountTree> tree,
                       std::shared_ptr<const Reservations> reservations)
    : layout_(std::move(layout)), tree_(std::move(tree)), reservations_(std::move(reservations)) {
  for (const Reservation& reservation : *reservations_) {
    std::vector<NodeIndex>& nodes = reserved_nodes_.emplace_back();
    int64_t& cpus = reserved_cpus_.emplace_back();
    for (const auto& [name, socket_cpus] : reservation.nodes) {
      const std::optional<NodeIndex> index = layout_->FindNode(name);
      if (index) nodes.push_back(*index);
      if (index && socket_cpus.empty()) cpus += layout_->cluster().nodes[*index].cpus;
      cpus = std::accumulate(socket_cpus.begin(), socket_cpus.end(), cpus);
    }
    std::ranges::sort(nodes);
  }
}

bool Classifier::Extend(std::shared_ptr<const AccountTree> tree, Uid user) {
  const auto first = effective_limits_.lower_bound({AssociationKey{user}, ""});
  if (first != effective_limits_.end() && first->first.first.uid == user) return false;
  tree_ = std::move(tree);
  return true;
}

std::shared_ptr<const EffectiveLimits> Classifier::LimitsIn(const AssociationKey& submitter,
                                                            const std::string& partition) {
  std::shared_ptr<const EffectiveLimits>& effective = effective_limits_[{submitter, partition}];
  if (!effective) {
    const Partition* found = layout_->cluster().FindPartition(partition);
    const Partition plain{.name = partition};
    effective = std::make_shared<EffectiveLimits>(EffectiveLimitsOf(
        layout_->cluster(), *tree_, submitter, found != nullptr ? *found : plain));
  }
  return effective;
}

PartitionFit Classifier::Fit(const Family& family, const std::string& partition,
                             const LimitDefaults& limit_defaults, const std::string& lessee) {
  const Cluster& cluster = layout_->cluster();
  if (partition.empty())
    return ImpossibleFit("PartitionConfig", "No partition specified or system default partition",
                         "name one with --partition");
  const Partition* found = cluster.FindPartition(partition);
  if (found == nullptr)
    return ImpossibleFit("PartitionConfig", "Invalid partition name specified",
                         absl::StrCat("there is no partition ", Quoted(partition),
                                      cluster.SuggestPartition(partition)));
  if (!family.parsed.ok())
    return ImpossibleFit("BadConstraints", "", family.parsed.status().message());

  NodeAccess access{.reservation_id = ReservationIdOf(*reservations_, family.request->reservation)};
  if (access.reservation_id != 0) access.reserved = reserved_nodes_[access.reservation_id - 1];
  for (size_t i = 0; i < reservations_->size(); ++i) {
    const Reservation& lease = (*reservations_)[i];
    if (!lease.is_lease || access.reservation_id != 0) continue;
    std::vector<NodeIndex>& list = lease.users.front() == lessee ? access.own : access.lent_out;
    std::ranges::inplace_merge(
        list, list.insert(list.end(), reserved_nodes_[i].begin(), reserved_nodes_[i].end()));
  }
  return FitRequest(*layout_, shapes_, *found, *family.request, *family.parsed, limit_defaults,
                    access);
}

std::optional<Obstacle> Classifier::CheckReservation(const ResourceRequest& request,
                                                     const AssociationKey& submitter,
                                                     const PartitionChoice& choice) const {
  const auto refusal = [](std::string reason, Text phrase, const auto&... parts) {
    return Obstacle{Obstacle::Kind::kImpossible, std::move(reason), phrase, absl::StrCat(parts...)};
  };
  if (request.reservation.empty()) {
    if (!choice.effective->requires_reservation) return std::nullopt;
    return refusal("Reservation", "Access/permission denied",
                   "the job's partition or QOS is only for jobs in a reservation");
  }
  const Reservation* reservation = FindReservation(*reservations_, request.reservation);
  if (reservation == nullptr)
    return refusal("ReservationDeleted", "Requested reservation is invalid",
                   "there is no reservation ", Quoted(request.reservation));
  const auto in_account = [&](Text name) {
    return name == submitter.account || tree_->IsWithin(choice.effective->association, name);
  };
  if (!MayUse(*reservation, submitter.user, nullptr, in_account))
    return refusal("Reservation", "Access denied to requested reservation", reservation->name,
                   " is not for ", submitter.user, submitter.account.empty() ? "" : " in account ",
                   Printable(submitter.account));
  const int64_t cpus = reserved_cpus_[ReservationIdOf(*reservations_, request.reservation) - 1];
  if (choice.fit->footprint.cpus <= cpus) return std::nullopt;
  return refusal("Reservation", "More processors requested than permitted", "the job needs ",
                 Plural(choice.fit->footprint.cpus, "CPU"), ", but reservation ", reservation->name,
                 " has only ", cpus);
}

PartitionChoice Classifier::Choose(Family& family, const ClassKey& key,
                                   const std::string& partition) {
  const AssociationKey& submitter = key.submitter;
  PartitionChoice choice{.effective = LimitsIn(submitter, partition)};
  const EffectiveLimits& effective = *choice.effective;
  const bool leases = std::ranges::any_of(*reservations_, [&](const Reservation& each) {
    return each.is_lease && each.users.front() == submitter.user;
  });
  const std::string lessee = leases ? submitter.user : "";
  std::shared_ptr<const PartitionFit>& fit =
      family.fits[{partition, effective.limit_defaults, lessee}];
  if (!fit)
    fit = std::make_shared<PartitionFit>(Fit(family, partition, effective.limit_defaults, lessee));
  choice.fit = fit;
  choice.shape = fit->shape ? &*fit->shape : nullptr;

  choice.obstacle = effective.obstacle;
  KeepGraver(choice.obstacle, CheckReservation(*family.request, submitter, choice));
  KeepGraver(choice.obstacle, fit->obstacle);
  Load load = fit->load;
  if (family.request->time_limit_by_admin) load.length = {};
  if (const auto breach = CheckAlone(effective, load, /*placed=*/false))
    KeepGraver(choice.obstacle, breach->ToObstacle());

  const PriorityParts& weights = layout_->cluster().settings.priority.weights;
  choice.ranking = {Weigh(weights, fit->factors) +
                        (weights.association * effective.association_factor) +
                        (weights.qos * effective.qos_factor),
                    effective.association,
                    key.nice,
                    key.fixed_priority,
                    effective.preemptibility.depth,
                    effective.tier,
                    !family.request->reservation.empty()};
  if (layout_->cluster().settings.priority.predictive && choice.shape != nullptr)
    choice.ranking.traits = {submitter.uid, fit->footprint.cpus, choice.shape->demand.time_limit};
  return choice;
}

JobClass Classifier::Classify(Family& family, ClassKey key) {
  JobClass result{layout_, family.request, std::move(key)};
  for (const std::string& name : family.request->partitions)
    result.choices.push_back(Choose(family, result.key, name));
  if (result.choices.empty()) result.choices.push_back(Choose(family, result.key, ""));
  std::set<CounterKey> counters;
  for (const PartitionChoice& choice : result.choices)
    counters.insert(choice.effective->counters.begin(), choice.effective->counters.end());
  result.counters = {counters.begin(), counters.end()};
  if (family.parsed.ok()) {
    result.licenses = family.parsed->licenses;
    result.warnings = family.parsed->warnings;
  }
  return result;
}

void Classifier::Sweep() {
  constexpr size_t kSpare = 256;
  const auto unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  for (auto& [request, family] : families_) {
    classes_ -=
        absl::erase_if(family.classes, [](const auto& each) { return each.use_count() == 1; });
    std::erase_if(family.fits, unused);
  }
  std::erase_if(families_, [](const auto& entry) { return entry.second.classes.empty(); });
  std::erase_if(effective_limits_, unused);
  shapes_.Sweep();
  sweep_at_ = (2 * classes_) + kSpare;
}

std::shared_ptr<const JobClass> Classifier::ClassOf(const Job& job,
                                                    std::shared_ptr<const JobClass> known) {
  const bool moves = layout_->cluster().settings.priority.RanksMove();
  ClassKey key{AssociationKeyOf(*job.spec), moves ? job.nice : 0, moves ? job.fixed_priority : 0};
  if (known && known->request == job.request && known->key == key) return known;
  if (classes_ >= sweep_at_) Sweep();
  Family& family = families_[*job.request];
  if (!family.request) family = {job.request, ParseRequest(layout_->cluster(), *job.request)};
  if (const auto found = family.classes.find(key); found != family.classes.end()) return *found;
  ++classes_;
  return *family.classes.insert(std::make_shared<JobClass>(Classify(family, std::move(key)))).first;
}

}  // namespace weft
