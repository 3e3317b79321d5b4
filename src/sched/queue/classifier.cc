#include "sched/queue/classifier.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "policy/access.h"
#include "policy/breach.h"
#include "sched/queue/partition_fit.h"

namespace weft {
namespace {

void KeepMoreSevere(std::shared_ptr<const Obstacle>& obstacle,
                    std::shared_ptr<const Obstacle> other) {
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

PartitionFit Classifier::Fit(const Subject& subject, const FitKey& key) {
  const std::string& partition = key.partition;
  if (partition.empty())
    return ImpossibleFit("PartitionConfig", "No partition specified or system default partition",
                         "name one with --partition");
  std::shared_ptr<const Partition> rules = layout_->PlacementRules(partition);
  if (!rules)
    return ImpossibleFit("PartitionConfig", "Invalid partition name specified",
                         absl::StrCat("there is no partition ", Quoted(partition),
                                      cluster().SuggestPartition(partition)));
  if (!subject.parsed.ok())
    return ImpossibleFit("BadConstraints", "", subject.parsed.status().message());
  const std::string& reservation = key.ReservationOf(*subject.request);
  std::optional<ParsedRequest> varied;
  if (key.license_choice > 0 || key.is_preferred) varied = *subject.parsed;
  if (varied && key.license_choice > 0)
    varied->licenses = {varied->other_licenses.at(key.license_choice - 1)};
  std::optional<ResourceRequest> preferred;
  if (varied && key.is_preferred) {
    varied->constraint = std::exchange(varied->prefer, {});
    preferred = *subject.request;
    preferred->constraint = std::exchange(preferred->prefer, {});
  }
  PartitionFit fit =
      FitRequest(*layout_, shapes_, std::move(rules), preferred ? *preferred : *subject.request,
                 varied ? *varied : *subject.parsed, key.limit_defaults,
                 access_.AccessOf(reservation, partition, key.lease_holder));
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
  if (reserved->reservation->IsFloating())
    return refusal("Reservation", "Access denied to requested reservation", name,
                   " has the flag TIME_FLOAT, and so never begins");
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

PartitionChoice Classifier::Choose(const Subject& subject, const ClassKey& key, FitKey wanted) {
  AssociationKey submitter = key.submitter;
  if (!wanted.qos.empty()) submitter.qos = wanted.qos;
  const std::string& partition = wanted.partition;
  PartitionChoice choice{.effective = LimitsIn(submitter, partition)};
  const EffectiveLimits& effective = *choice.effective;
  wanted.limit_defaults = effective.limit_defaults;
  if (access_.HoldsLease(submitter.user, partition)) wanted.lease_holder = submitter.user;
  if (layout_->TracksUsers(partition)) wanted.user = submitter.uid;
  auto shared_key = fit_keys_.find(wanted);
  if (shared_key == fit_keys_.end())
    shared_key = fit_keys_.insert(std::make_shared<const FitKey>(wanted)).first;
  std::shared_ptr<const PartitionFit>& fit = subject.family.fits[*shared_key];
  if (!fit) fit = std::make_shared<PartitionFit>(Fit(subject, wanted));
  choice.fit = fit;
  choice.shape = fit->shape ? &*fit->shape : nullptr;

  choice.obstacle = SharedOrNull(effective.obstacle);
  const std::string& reservation = wanted.ReservationOf(*subject.request);
  KeepMoreSevere(choice.obstacle, SharedOrNull(CheckReservation(reservation, submitter, choice)));
  KeepMoreSevere(choice.obstacle, fit->obstacle);
  Load load = fit->load;
  if (subject.request->time_limit_by_admin) load.length = {};
  if (const auto breach = CheckAlone(effective, load, /*placed=*/false))
    KeepMoreSevere(choice.obstacle, SharedOrNull(breach->ToObstacle()));

  const PriorityParts& weights = cluster().settings.priority.weights;
  choice.ranking = {Weigh(weights, fit->factors) +
                        (weights.association * effective.association_factor) +
                        (weights.qos * effective.qos_factor),
                    effective.association,
                    key.nice,
                    key.fixed_priority,
                    effective.preemptibility.depth,
                    effective.tier,
                    !subject.request->reservation.empty()};
  if (cluster().settings.priority.predictive && choice.shape != nullptr)
    choice.ranking.traits = {submitter.uid, fit->footprint.cpus, choice.shape->demand.time_limit};
  return choice;
}

// Adds the wanted choice, and after it one for each MAGNETIC reservation that it could run in.
void Classifier::AddChoices(const Subject& subject, const FitKey& wanted, JobClass& job_class) {
  const size_t own = job_class.choices.size();
  job_class.choices.push_back(Choose(subject, job_class.key, wanted));
  if (job_class.choices[own].obstacle || !subject.request->reservation.empty()) return;
  for (const std::string& name : access_.magnetic()) {
    const Reservation& reservation = *access_.Find(name)->reservation;
    if ((reservation.nodes.empty() && subject.parsed->licenses.empty()) ||
        !reservation.Attracts(job_class.key.submitter.user) ||
        !MayUseReservation(reservation, *tree_, job_class.key.submitter, job_class.choices[own]))
      continue;
    FitKey in_reservation = wanted;
    in_reservation.magnet = name;
    PartitionChoice choice = Choose(subject, job_class.key, std::move(in_reservation));
    if (!choice.obstacle) job_class.choices.push_back(std::move(choice));
  }
}

void Classifier::AddPreferredAndUsual(const Subject& subject, FitKey wanted, JobClass& job_class) {
  std::vector<PartitionChoice>& choices = job_class.choices;
  const size_t preferred = choices.size();
  wanted.is_preferred = true;
  if (subject.parsed.ok() && subject.parsed->tries_prefer_alone)
    AddChoices(subject, wanted, job_class);
  const size_t usual = choices.size();
  wanted.is_preferred = false;
  AddChoices(subject, wanted, job_class);
  // Of two obstacles, the user must hear of the one that no mere preference has caused.
  if (usual > preferred && choices[preferred].obstacle && choices[usual].obstacle)
    std::swap(choices[preferred], choices[usual]);
}

JobClass Classifier::Classify(const Subject& subject, ClassKey key) {
  JobClass result{subject.request, std::move(key)};
  std::vector<std::string> each_qos = SplitList(result.key.submitter.qos);
  if (each_qos.size() < 2) each_qos = {""};
  std::vector<std::string> reservations = SplitList(subject.request->reservation);
  if (reservations.size() < 2) reservations = {""};
  const size_t other_licenses = subject.parsed.ok() ? subject.parsed->other_licenses.size() : 0;
  for (const std::string& partition : subject.request->partitions) {
    for (const std::string& qos : each_qos) {
      for (size_t license = 0; license <= other_licenses; ++license) {
        for (const std::string& reservation : reservations)
          AddPreferredAndUsual(subject,
                               {.partition = partition,
                                .qos = qos,
                                .license_choice = license,
                                .reservation = reservation},
                               result);
      }
    }
  }
  if (result.choices.empty())
    result.choices.push_back(Choose(subject, result.key, {.qos = each_qos.front()}));
  std::set<CounterKey> counters;
  for (const PartitionChoice& choice : result.choices)
    counters.insert(choice.effective->counters.begin(), choice.effective->counters.end());
  result.counters = {counters.begin(), counters.end()};
  if (subject.parsed.ok()) result.warnings = subject.parsed->warnings;
  return result;
}

void Classifier::ForgetUnused() {
  constexpr size_t kSpare = 256;
  const auto unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  for (auto& [request, family] : families_) {
    class_count_ -=
        absl::erase_if(family.classes, [](const auto& each) { return each.use_count() == 1; });
    absl::erase_if(family.fits, unused);
  }
  std::erase_if(families_, [](const auto& entry) { return entry.second.classes.empty(); });
  std::erase_if(effective_limits_, unused);
  absl::erase_if(fit_keys_, [](const auto& key) { return key.use_count() == 1; });
  shapes_.Sweep();
  forget_at_ = (2 * class_count_) + kSpare;
}

std::shared_ptr<const JobClass> Classifier::ClassOf(const Job& job,
                                                    std::shared_ptr<const JobClass> known) {
  const bool moves = cluster().settings.priority.RanksMove();
  ClassKey key{AssociationKeyOf(*job.spec), moves ? job.PriorityPenalty() : 0,
               moves ? job.fixed_priority : 0, job.spec->het.leader};
  if (known && known->request == job.request && known->key == key) return known;
  if (class_count_ >= forget_at_) ForgetUnused();
  auto& [request, family] = *families_.try_emplace(job.request).first;
  if (const auto found = family.classes.find(key); found != family.classes.end()) return *found;
  ++class_count_;
  const Subject subject{request, ParseRequest(cluster(), *request), family};
  return *family.classes.insert(std::make_shared<JobClass>(Classify(subject, std::move(key))))
              .first;
}

}  // namespace weft
