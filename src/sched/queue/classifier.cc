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

Applicant ApplicantOf(const JobSpec& spec) {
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
  const auto first = standings_.lower_bound({Applicant{user}, ""});
  if (first != standings_.end() && first->first.first.uid == user) return false;
  tree_ = std::move(tree);
  return true;
}

std::shared_ptr<const Standing> Classifier::StandingIn(const Applicant& applicant,
                                                       const std::string& partition) {
  std::shared_ptr<const Standing>& standing = standings_[{applicant, partition}];
  if (!standing) {
    const Partition* found = layout_->cluster().FindPartition(partition);
    const Partition plain{.name = partition};
    standing = std::make_shared<Standing>(
        StandingOf(layout_->cluster(), *tree_, applicant, found != nullptr ? *found : plain));
  }
  return standing;
}

PartitionFit Classifier::Fit(const Family& family, const std::string& partition, const Terms& terms,
                             const std::string& lessee) {
  const Cluster& cluster = layout_->cluster();
  if (partition.empty())
    return ImpossibleFit(
        "PartitionConfig",
        "No partition specified or system default partition: name one with --partition");
  const Partition* found = cluster.FindPartition(partition);
  if (found == nullptr)
    return ImpossibleFit("PartitionConfig",
                         absl::StrCat("Invalid partition name specified: there is no partition ",
                                      Quoted(partition), cluster.SuggestPartition(partition)));
  if (!family.parsed.ok()) return ImpossibleFit("BadConstraints", family.parsed.status().message());

  NodeAccess access{.fence = FenceOf(*reservations_, family.request->reservation)};
  if (access.fence != 0) access.reserved = reserved_nodes_[access.fence - 1];
  for (size_t i = 0; i < reservations_->size(); ++i) {
    const Reservation& lease = (*reservations_)[i];
    if (!lease.is_lease || access.fence != 0) continue;
    std::vector<NodeIndex>& list = lease.users.front() == lessee ? access.own : access.lent_out;
    std::ranges::inplace_merge(
        list, list.insert(list.end(), reserved_nodes_[i].begin(), reserved_nodes_[i].end()));
  }
  return FitRequest(*layout_, shapes_, *found, *family.request, *family.parsed, terms, access);
}

std::optional<Obstacle> Classifier::CheckReservation(const ResourceRequest& request,
                                                     const Applicant& applicant,
                                                     const PartitionChoice& choice) const {
  const auto refusal = [](std::string reason, const auto&... parts) {
    return Obstacle{Obstacle::Kind::kImpossible, std::move(reason), absl::StrCat(parts...)};
  };
  if (request.reservation.empty()) {
    if (!choice.standing->requires_reservation) return std::nullopt;
    return refusal(
        "Reservation",
        "Access/permission denied: the job's partition or QOS is only for jobs in a reservation");
  }
  const Reservation* reservation = FindReservation(*reservations_, request.reservation);
  if (reservation == nullptr)
    return refusal("ReservationDeleted",
                   "Requested reservation is invalid: there is no reservation ",
                   Quoted(request.reservation));
  const auto in_account = [&](Text name) {
    return name == applicant.account || tree_->IsWithin(choice.standing->association, name);
  };
  if (!MayUse(*reservation, applicant.user, nullptr, in_account))
    return refusal("Reservation", "Access denied to requested reservation: ", reservation->name,
                   " is not for ", applicant.user, applicant.account.empty() ? "" : " in account ",
                   Printable(applicant.account));
  const int64_t cpus = reserved_cpus_[FenceOf(*reservations_, request.reservation) - 1];
  if (choice.fit->footprint.cpus <= cpus) return std::nullopt;
  return refusal("Reservation", "More processors requested than permitted: the job needs ",
                 Plural(choice.fit->footprint.cpus, "CPU"), ", and reservation ", reservation->name,
                 " has ", cpus);
}

PartitionChoice Classifier::Choose(Family& family, const ClassKey& key,
                                   const std::string& partition) {
  const Applicant& applicant = key.applicant;
  PartitionChoice choice{.standing = StandingIn(applicant, partition)};
  const Standing& standing = *choice.standing;
  const bool leases = std::ranges::any_of(*reservations_, [&](const Reservation& each) {
    return each.is_lease && each.users.front() == applicant.user;
  });
  const std::string lessee = leases ? applicant.user : "";
  std::shared_ptr<const PartitionFit>& fit = family.fits[{partition, standing.terms, lessee}];
  if (!fit) fit = std::make_shared<PartitionFit>(Fit(family, partition, standing.terms, lessee));
  choice.fit = fit;
  choice.shape = fit->shape ? &*fit->shape : nullptr;

  choice.obstacle = standing.obstacle;
  KeepGraver(choice.obstacle, CheckReservation(*family.request, applicant, choice));
  KeepGraver(choice.obstacle, fit->obstacle);
  Load load = fit->load;
  if (family.request->time_limit_by_admin) load.length = {};
  if (const auto breach = CheckAlone(standing, load, /*placed=*/false))
    KeepGraver(choice.obstacle,
               Obstacle{Obstacle::Kind::kPolicy, breach->limit->reason, breach->Message()});

  const PriorityParts& weights = layout_->cluster().settings.priority.weights;
  choice.ranking = {Weigh(weights, fit->factors) +
                        (weights.association * standing.association_factor) +
                        (weights.qos * standing.qos_factor),
                    standing.association,
                    key.nice,
                    key.fixed_priority,
                    standing.preemptibility.depth,
                    standing.tier,
                    !family.request->reservation.empty()};
  if (layout_->cluster().settings.priority.predictive && choice.shape != nullptr)
    choice.ranking.traits = {applicant.uid, fit->footprint.cpus, choice.shape->demand.time_limit};
  return choice;
}

JobClass Classifier::Classify(Family& family, ClassKey key) {
  JobClass result{layout_, family.request, std::move(key)};
  for (const std::string& name : family.request->partitions)
    result.choices.push_back(Choose(family, result.key, name));
  if (result.choices.empty()) result.choices.push_back(Choose(family, result.key, ""));
  std::set<TallyKey> tallies;
  for (const PartitionChoice& choice : result.choices)
    tallies.insert(choice.standing->tallies.begin(), choice.standing->tallies.end());
  result.tallies = {tallies.begin(), tallies.end()};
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
  std::erase_if(standings_, unused);
  shapes_.Sweep();
  sweep_at_ = (2 * classes_) + kSpare;
}

std::shared_ptr<const JobClass> Classifier::ClassOf(const Job& job,
                                                    std::shared_ptr<const JobClass> known) {
  const bool moves = layout_->cluster().settings.priority.PlacesMove();
  ClassKey key{ApplicantOf(*job.spec), moves ? job.nice : 0, moves ? job.fixed_priority : 0};
  if (known && known->request == job.request && known->key == key) return known;
  if (classes_ >= sweep_at_) Sweep();
  Family& family = families_[*job.request];
  if (!family.request) family = {job.request, ParseRequest(layout_->cluster(), *job.request)};
  if (const auto found = family.classes.find(key); found != family.classes.end()) return *found;
  ++classes_;
  return *family.classes.insert(std::make_shared<JobClass>(Classify(family, std::move(key)))).first;
}

}  // namespace weft
