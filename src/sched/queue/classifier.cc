#include "sched/queue/classifier.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "policy/access.h"
#include "policy/breach.h"
#include "sched/queue/partition_fit.h"

namespace weft {
namespace {

void KeepMoreSevere(std::optional<Obstacle>& obstacle, std::optional<Obstacle> other) {
  if (other && (!obstacle || other->kind > obstacle->kind)) obstacle = std::move(other);
}

}  // namespace

AssociationKey AssociationKeyOf(const JobSpec& spec) {
  return {spec.owner.uid, spec.owner.user, spec.account, std::string(spec.Qos())};
}

Classifier::Classifier(std::shared_ptr<const Layout> layout,
                       std::shared_ptr<const AccountTree> tree,
                       std::shared_ptr<const Reservations> reservations)
    : layout_(std::move(layout)),
      tree_(std::move(tree)),
      access_(*layout_, std::move(reservations)) {}

EffectiveLimits Classifier::ComputeLimits(const AssociationKey& submitter,
                                          const std::string& partition) const {
  if (const Partition* found = cluster().FindPartition(partition))
    return EffectiveLimitsOf(cluster(), *tree_, submitter, *found, totals_);
  return EffectiveLimitsOf(cluster(), *tree_, submitter, {.name = partition}, totals_);
}

std::shared_ptr<const EffectiveLimits> Classifier::LimitsIn(const AssociationKey& submitter,
                                                            const std::string& partition) {
  std::shared_ptr<const EffectiveLimits>& effective = effective_limits_[{submitter, partition}];
  if (!effective)
    effective = std::make_shared<EffectiveLimits>(ComputeLimits(submitter, partition));
  return effective;
}

PartitionFit Classifier::Fit(const Family& family, const FitKey& key) {
  const std::string& partition = key.partition;
  if (partition.empty())
    return ImpossibleFit("PartitionConfig", "No partition specified or system default partition",
                         "name one with --partition");
  std::shared_ptr<const Partition> rules = layout_->PlacementRules(partition);
  if (!rules)
    return ImpossibleFit("PartitionConfig", "Invalid partition name specified",
                         absl::StrCat("there is no partition ", Quoted(partition),
                                      cluster().SuggestPartition(partition)));
  if (!family.parsed.ok())
    return ImpossibleFit("BadConstraints", "", family.parsed.status().message());
  const std::string& reservation = key.magnet.empty() ? family.request->reservation : key.magnet;
  PartitionFit fit =
      FitRequest(*layout_, shapes_, std::move(rules), *family.request, *family.parsed,
                 key.limit_defaults, access_.AccessOf(reservation, partition, key.lease_holder));
  if (fit.shape) {
    fit.shape->user = key.user;
    fit.shape->magnetic = !key.magnet.empty();
  }
  return fit;
}

bool Classifier::MayUseReservation(const Reservation& reservation, const AccountTree& tree,
                                   const AssociationKey& submitter, const PartitionChoice& choice) {
  return MayUse(reservation, submitter.user, nullptr, [&](Text account) {
    return account == submitter.account || tree.IsWithin(choice.effective->association, account);
  });
}

std::optional<Obstacle> Classifier::CheckReservation(const std::string& name,
                                                     const AssociationKey& submitter,
                                                     const PartitionChoice& choice) const {
  const auto refusal = [](std::string reason, Text phrase, const auto&... parts) {
    return Obstacle{Obstacle::Kind::kImpossible, std::move(reason), phrase, absl::StrCat(parts...)};
  };
  if (name.empty()) {
    if (!choice.effective->requires_reservation) return std::nullopt;
    return refusal("Reservation", "Access/permission denied",
                   "the job's partition or QOS is only for jobs in a reservation");
  }
  const NodeAccessTable::Reserved* reserved = access_.Find(name);
  if (reserved == nullptr)
    return refusal("ReservationDeleted", "Requested reservation is invalid",
                   "there is no reservation ", Quoted(name));
  if (!MayUseReservation(*reserved->reservation, *tree_, submitter, choice))
    return refusal("Reservation", "Access denied to requested reservation", name, " is not for ",
                   submitter.user, submitter.account.empty() ? "" : " in account ",
                   Printable(submitter.account));
  for (const auto& [tres, most] : reserved->most) {
    if (const double needed = ValueOf(choice.fit->load.tres, tres); needed > most)
      return refusal("Reservation", "Requested node configuration is not available",
                     "the job needs ", DescribeTres(tres, needed), ", but reservation ", name,
                     " has only ", FormatTresCount(tres, most));
  }
  if (!reserved->reservation->ConfinesToNodes() || choice.fit->footprint.cpus <= reserved->cpus)
    return std::nullopt;
  return refusal("Reservation", "More processors requested than permitted", "the job needs ",
                 Plural(choice.fit->footprint.cpus, "CPU"), ", but reservation ", name,
                 " has only ", reserved->cpus);
}

PartitionChoice Classifier::Choose(Family& family, const ClassKey& key,
                                   const std::string& partition, const std::string& magnet) {
  const AssociationKey& submitter = key.submitter;
  PartitionChoice choice{.effective = LimitsIn(submitter, partition)};
  const EffectiveLimits& effective = *choice.effective;
  const FitKey fit_key{
      partition, effective.limit_defaults,
      access_.HoldsLease(submitter.user, partition) ? submitter.user : "",
      layout_->TracksUsers(partition) ? std::optional(submitter.uid) : std::nullopt, magnet};
  std::shared_ptr<const PartitionFit>& fit = family.fits[fit_key];
  if (!fit) fit = std::make_shared<PartitionFit>(Fit(family, fit_key));
  choice.fit = fit;
  choice.shape = fit->shape ? &*fit->shape : nullptr;

  choice.obstacle = effective.obstacle;
  KeepMoreSevere(
      choice.obstacle,
      CheckReservation(magnet.empty() ? family.request->reservation : magnet, submitter, choice));
  KeepMoreSevere(choice.obstacle, fit->obstacle);
  Load load = fit->load;
  if (family.request->time_limit_by_admin) load.length = {};
  if (const auto breach = CheckAlone(effective, load, /*placed=*/false))
    KeepMoreSevere(choice.obstacle, breach->ToObstacle());

  const PriorityParts& weights = cluster().settings.priority.weights;
  choice.ranking = {Weigh(weights, fit->factors) +
                        (weights.association * effective.association_factor) +
                        (weights.qos * effective.qos_factor),
                    effective.association,
                    key.nice,
                    key.fixed_priority,
                    effective.preemptibility.depth,
                    effective.tier,
                    !family.request->reservation.empty()};
  if (cluster().settings.priority.predictive && choice.shape != nullptr)
    choice.ranking.traits = {submitter.uid, fit->footprint.cpus, choice.shape->demand.time_limit};
  return choice;
}

// Follows the choice of `partition` itself.
void Classifier::AddMagneticChoices(Family& family, const std::string& partition,
                                    JobClass& job_class) {
  const size_t own = job_class.choices.size() - 1;
  if (job_class.choices[own].obstacle || !family.request->reservation.empty()) return;
  for (const std::string& name : access_.magnetic()) {
    const Reservation& reservation = *access_.Find(name)->reservation;
    if ((reservation.nodes.empty() && family.parsed->licenses.empty()) ||
        !MayUseReservation(reservation, *tree_, job_class.key.submitter, job_class.choices[own]))
      continue;
    PartitionChoice choice = Choose(family, job_class.key, partition, name);
    if (!choice.obstacle) job_class.choices.push_back(std::move(choice));
  }
}

JobClass Classifier::Classify(Family& family, ClassKey key) {
  JobClass result{family.request, std::move(key)};
  for (const std::string& name : family.request->partitions) {
    result.choices.push_back(Choose(family, result.key, name));
    AddMagneticChoices(family, name, result);
  }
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

void Classifier::ForgetUnused() {
  constexpr size_t kSpare = 256;
  const auto unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  for (auto& [request, family] : families_) {
    class_count_ -=
        absl::erase_if(family.classes, [](const auto& each) { return each.use_count() == 1; });
    std::erase_if(family.fits, unused);
  }
  std::erase_if(families_, [](const auto& entry) { return entry.second.classes.empty(); });
  std::erase_if(effective_limits_, unused);
  shapes_.Sweep();
  forget_at_ = (2 * class_count_) + kSpare;
}

std::shared_ptr<const JobClass> Classifier::ClassOf(const Job& job,
                                                    std::shared_ptr<const JobClass> known) {
  const bool moves = cluster().settings.priority.RanksMove();
  ClassKey key{AssociationKeyOf(*job.spec), moves ? job.nice : 0, moves ? job.fixed_priority : 0};
  if (known && known->request == job.request && known->key == key) return known;
  if (class_count_ >= forget_at_) ForgetUnused();
  Family& family = families_[*job.request];
  if (!family.request) family = {job.request, ParseRequest(cluster(), *job.request)};
  if (const auto found = family.classes.find(key); found != family.classes.end()) return *found;
  ++class_count_;
  return *family.classes.insert(std::make_shared<JobClass>(Classify(family, std::move(key)))).first;
}

}  // namespace weft
