#include "policy/effective_limits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "policy/limit_reasons.h"

namespace weft {
namespace {

constexpr Text kBadAccount = "Invalid account or account/partition combination specified";
constexpr Text kBadQos = "Invalid qos specification";

bool IsShared(Scope scope) { return scope >= Scope::kUser; }

// A QOS's limit overrides any later one of the same kind. As in Slurm, its limit per account also
// overrides an association's limit per user.
bool Overrides(const BoundLimit& earlier, const Limit& limit, bool of_qos) {
  if (!earlier.counter.of_qos) return false;
  return earlier.limit.SameKind(limit) ||
         (!of_qos && limit.scope == Scope::kUser && earlier.limit.scope == Scope::kAccount &&
          earlier.limit.measure == limit.measure);
}

// Adds the limit, unless one that was added earlier overrides it. Its counter is added either way.
void Bind(BoundLimit bound, EffectiveLimits& effective) {
  if (IsShared(bound.limit.scope) && std::ranges::count(effective.counters, bound.counter) == 0)
    effective.counters.push_back(bound.counter);
  if (std::ranges::any_of(effective.limits, [&bound](const BoundLimit& earlier) {
        return Overrides(earlier, bound.limit, bound.counter.of_qos);
      }))
    return;
  bound.reason = LimitReason(bound.limit, bound.counter.of_qos);
  effective.limits.push_back(std::move(bound));
}

BoundLimit QosLimit(const AccountTree& tree, HolderIndex qos, const Limit& limit,
                    const AssociationKey& submitter) {
  BoundLimit bound{
      .limit = limit, .counter = {limit.scope, true, qos}, .holder = "QOS " + tree.qos[qos].name};
  if (limit.scope == Scope::kUser) {
    bound.counter.subject = submitter.uid.value();
    bound.user = submitter.user;
  } else if (limit.scope == Scope::kAccount) {
    bound.counter.subject = tree.FindAccount(submitter.account);
    bound.group = "account " + submitter.account;
  } else {
    bound.group = bound.holder;
  }
  return bound;
}

BoundLimit AssociationLimit(const AccountTree& tree, HolderIndex index, const Limit& limit) {
  const Association& association = tree.associations[index];
  BoundLimit bound{.limit = limit,
                   .counter = {limit.scope, false, index},
                   .holder = "account " + association.account,
                   .user = association.user};
  if (association.user.empty()) {
    bound.group = bound.holder;
  } else {
    bound.holder = absl::StrCat(association.user, "'s association with ", bound.holder);
  }
  return bound;
}

// The limits of the job's QOS, of its partition's, and of its associations, in order of precedence.
std::vector<BoundLimit> CollectLimits(const Cluster& cluster, const AccountTree& tree,
                                      const AssociationKey& submitter, const Partition& partition,
                                      const EffectiveLimits& effective, TresTotals& totals) {
  const Qos* own = effective.qos == kNoHolder ? nullptr : &tree.qos[effective.qos];
  std::vector<BoundLimit> all;
  std::array order = {effective.partition_qos, effective.qos};
  if (own != nullptr && own->flags.over_partition_qos) std::swap(order[0], order[1]);
  for (const HolderIndex index : order) {
    if (index == kNoHolder) continue;
    const Qos& qos = tree.qos[index];
    for (Limit limit : qos.limits) {
      // As in Slurm, the accrue limits of a partition's QOS do not apply.
      if (limit.measure == Measure::kAccruing && &qos != own) continue;
      if (limit.measure == Measure::kTres && qos.flags.relative) {
        const TresValues& total =
            totals.Of(cluster, qos.name == partition.qos ? &partition : nullptr);
        limit.value = PercentOf(limit.value, ValueOf(total, limit.tres));
      }
      all.push_back(QosLimit(tree, index, limit, submitter));
    }
  }
  for (HolderIndex index = effective.association; index != kNoHolder;
       index = tree.associations[index].parent) {
    for (Limit limit : tree.associations[index].limits) {
      if (index != effective.association && limit.scope != Scope::kGroup) continue;
      if (limit.measure == Measure::kTres && own != nullptr)
        limit.value = std::floor(limit.value * own->limit_factor);
      all.push_back(AssociationLimit(tree, index, limit));
    }
  }
  if (own != nullptr && own->flags.enforces_usage_threshold && own->usage_threshold > 0 &&
      effective.association != kNoHolder) {
    const Limit least{Scope::kJobFloor, Measure::kFairShare, "UsageThreshold", "",
                      own->usage_threshold};
    all.push_back(QosLimit(tree, effective.qos, least, submitter));
  }
  return all;
}

void BindLimits(const AccountTree& tree, const std::vector<BoundLimit>& all,
                EffectiveLimits& effective) {
  for (const HolderIndex index : {effective.qos, effective.partition_qos})
    effective.deny_on_limit |= index != kNoHolder && tree.qos[index].flags.deny_on_limit;
  for (auto bound = all.begin(); bound != all.end(); ++bound) {
    const Limit& limit = bound->limit;
    if (limit.measure != Measure::kAccruing) {
      Bind(*bound, effective);
      continue;
    }
    const bool overridden = std::any_of(all.begin(), bound, [&](const BoundLimit& earlier) {
      return Overrides(earlier, limit, bound->counter.of_qos);
    });
    effective.accrue_limits.push_back({bound->counter,
                                       overridden ? INT64_MAX : static_cast<int64_t>(limit.value),
                                       absl::StrCat(limit.key, " of ", bound->holder)});
  }
  for (const BoundLimit& bound : effective.limits) {
    const Limit& limit = bound.limit;
    if (limit.scope != Scope::kJob) continue;
    if (limit.measure == Measure::kWall && limit.value > 0)
      effective.limit_defaults.max_wall = Duration(std::llround(limit.value));
    if (limit.measure == Measure::kTresMinutes)
      effective.limit_defaults.max_minutes.emplace_back(limit.tres, std::llround(limit.value));
  }
}

std::string OwnAccounts(const AccountTree& tree, const UserRecord* user) {
  if (user == nullptr || user->associations.empty()) return "none";
  return absl::StrJoin(user->associations, ", ", [&tree](std::string* text, HolderIndex index) {
    const Association& each = tree.associations[index];
    absl::StrAppend(text, each.account, each.partition.empty() ? "" : " for ", each.partition);
  });
}

std::optional<Obstacle> CheckIdentity(const AccountRules& rules, const AccountTree& tree,
                                      const AssociationKey& submitter,
                                      const EffectiveLimits& effective) {
  constexpr auto kImpossible = Obstacle::Kind::kImpossible;
  if (rules.associations && effective.association == kNoHolder) {
    return Obstacle{kImpossible, "InvalidAccount", kBadAccount,
                    submitter.account.empty()
                        ? absl::StrCat(submitter.user, " is in no account")
                        : absl::StrCat(submitter.user, " may not use account ",
                                       Quoted(submitter.account), " here; their accounts are: ",
                                       OwnAccounts(tree, tree.FindUser(submitter.user)))};
  }
  if (!rules.qos) return std::nullopt;
  const std::set<std::string>& granted = tree.associations[effective.association].qos;
  if (granted.contains(submitter.qos)) return std::nullopt;
  return Obstacle{
      kImpossible, "InvalidQOS", kBadQos,
      absl::StrCat(submitter.user, " may not use QOS ", Quoted(submitter.qos), " in account ",
                   submitter.account, "; they may use ", absl::StrJoin(granted, ", "))};
}

// Applies an Allow list and a Deny list, and returns the end of a sentence if they exclude the job.
// As in Slurm, the Deny list is ignored if there is an Allow list.
std::optional<std::string> Excludes(const std::vector<std::string>& allowed,
                                    const std::vector<std::string>& denied,
                                    absl::FunctionRef<bool(const std::string&)> names_job) {
  if (!allowed.empty())
    return std::ranges::any_of(allowed, names_job)
               ? std::nullopt
               : std::optional(" is only for " + absl::StrJoin(allowed, ", "));
  return std::ranges::any_of(denied, names_job)
             ? std::optional(" is closed to " + absl::StrJoin(denied, ", "))
             : std::nullopt;
}

std::optional<Obstacle> CheckPartition(const AccountTree& tree, const AssociationKey& submitter,
                                       const EffectiveLimits& effective,
                                       const Partition& partition) {
  const auto has_account = [&](const std::string& name) {
    return tree.IsWithin(effective.association, name) || name == submitter.account;
  };
  if (const auto why = Excludes(partition.allow_accounts, partition.deny_accounts, has_account))
    return Obstacle{Obstacle::Kind::kLimit, "AccountNotAllowed", kBadAccount,
                    absl::StrCat("the job's account is ", Quoted(submitter.account),
                                 ", but partition ", partition.name, *why)};
  if (const auto why = Excludes(partition.allow_qos, partition.deny_qos,
                                [&](const std::string& name) { return name == submitter.qos; }))
    return Obstacle{Obstacle::Kind::kLimit, "QOSNotAllowed", kBadQos,
                    absl::StrCat("the job's QOS is ", Quoted(submitter.qos), ", but partition ",
                                 partition.name, *why)};
  if (!partition.qos.empty() && tree.FindQos(partition.qos) == kNoHolder)
    return Obstacle{Obstacle::Kind::kClosed, "InvalidQOS", "",
                    absl::StrCat("partition ", partition.name, " has the QOS ", partition.qos,
                                 ", which does not exist yet")};
  return std::nullopt;
}

void SetPreemption(const Cluster& cluster, const Qos* qos, const Partition& partition,
                   EffectiveLimits& effective) {
  const PreemptSettings& settings = cluster.settings.preemption;
  Preemptibility& own = effective.preemptibility;
  own.exempt_time =
      qos != nullptr ? qos->exempt_time.value_or(settings.exempt_time) : settings.exempt_time;
  if (settings.type == PreemptType::kPartition && !cluster.partitions.empty()) {
    const auto [lowest, highest] =
        std::ranges::minmax_element(cluster.partitions, {}, &Partition::priority_tier);
    effective.may_preempt = partition.priority_tier > lowest->priority_tier;
    effective.preempts_by_priority = settings.by_priority;
    if (partition.priority_tier < highest->priority_tier)
      own.mode = partition.preempt_mode.value_or(settings.mode);
    own.grace_time = partition.grace_time;
  } else if (settings.type == PreemptType::kQos && qos != nullptr) {
    effective.preempts = qos->preempts;
    effective.preempts_within = settings.within || qos->preempts_within;
    effective.preempts_by_priority = settings.by_priority || qos->preempts_by_priority;
    effective.may_preempt = effective.preempts_within || !qos->preempts.empty();
    if (effective.preempts_within || qos->depth > 0)
      own.mode = qos->preempt_mode.value_or(settings.mode);
    own.grace_time = qos->grace_time;
    own.depth = own.mode == PreemptMode::kOff ? 0 : qos->depth;
  }
  if (own.mode == PreemptMode::kSuspend) own.grace_time = own.exempt_time = {};
}

uint32_t MinPlannedPriority(const AccountTree& tree, const EffectiveLimits& effective) {
  for (const HolderIndex index : {effective.qos, effective.partition_qos}) {
    if (index != kNoHolder && tree.qos[index].min_planned_priority)
      return *tree.qos[index].min_planned_priority;
  }
  return effective.association == kNoHolder
             ? 0
             : tree.associations[effective.association].min_planned_priority.value_or(0);
}

double Fraction(uint32_t priority, uint32_t highest, bool raw) {
  return raw ? priority : priority / std::max<double>(highest, 1);
}

}  // namespace

EffectiveLimits EffectiveLimitsOf(const Cluster& cluster, const AccountTree& tree,
                                  const AssociationKey& submitter, const Partition& partition,
                                  TresTotals& totals) {
  const Settings& settings = cluster.settings;
  EffectiveLimits effective{
      .association = tree.FindMember(submitter.user, submitter.account, partition.name),
      .qos = tree.FindQos(submitter.qos),
      .tier = partition.priority_tier};
  if (partition.qos != submitter.qos) effective.partition_qos = tree.FindQos(partition.qos);
  effective.obstacle = CheckIdentity(settings.enforce, tree, submitter, effective);
  if (!effective.obstacle)
    effective.obstacle = CheckPartition(tree, submitter, effective, partition);
  if (settings.enforce.limits)
    BindLimits(tree, CollectLimits(cluster, tree, submitter, partition, effective, totals),
               effective);
  effective.min_planned_priority = MinPlannedPriority(tree, effective);
  if (settings.priority.accrue_always) effective.accrue_limits.clear();

  const Qos* qos = effective.qos == kNoHolder ? nullptr : &tree.qos[effective.qos];
  effective.requires_reservation = partition.requires_reservation;
  if (qos != nullptr) {
    effective.limit_defaults.lifts_time_limit = qos->flags.lifts_time_limit;
    effective.limit_defaults.lifts_max_nodes = qos->flags.lifts_max_nodes;
    effective.limit_defaults.lifts_min_nodes = qos->flags.lifts_min_nodes;
    effective.no_reserve = qos->flags.no_reserve;
    effective.requires_reservation |= qos->flags.requires_reservation;
    effective.usage_factor = qos->usage_factor;
    const bool always_safe = settings.interface().usage_factor_is_always_safe;
    effective.safe_usage_factor = qos->flags.usage_factor_safe || always_safe
                                      ? qos->usage_factor
                                      : std::min(qos->usage_factor, 1.0);
    effective.qos_factor =
        Fraction(qos->priority, tree.highest_qos_priority, settings.priority.raw_qos);
  }
  if (effective.association != kNoHolder)
    effective.association_factor =
        Fraction(tree.associations[effective.association].priority, tree.highest_priority,
                 settings.priority.raw_association);
  SetPreemption(cluster, qos, partition, effective);
  return effective;
}

std::string DefaultQos(const AccountTree& tree, HolderIndex association) {
  if (association == kNoHolder) return "";
  const Association& own = tree.associations[association];
  return own.default_qos.empty() && own.qos.size() == 1 ? *own.qos.begin() : own.default_qos;
}

bool MayPreempt(PreemptType type, const EffectiveLimits& job, uint32_t priority,
                const EffectiveLimits& victim, uint32_t victim_priority) {
  if (victim.preemptibility.mode == PreemptMode::kOff) return false;
  const bool outranks = priority > victim_priority;
  if (job.preempts_by_priority && !outranks) return false;
  if (type == PreemptType::kPartition) return job.tier > victim.tier;
  return job.qos == victim.qos ? job.preempts_within && outranks
                               : std::ranges::count(job.preempts, victim.qos) > 0;
}

void SetAccountingIds(const AccountTree& tree, const EffectiveLimits& effective, JobSpec& spec) {
  spec.association_id =
      effective.association == kNoHolder ? 0 : tree.associations[effective.association].id;
  spec.qos_id = effective.qos == kNoHolder ? 0 : tree.qos[effective.qos].id;
}

}  // namespace weft
