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

constexpr Text kBadAccount = "Invalid account or account/partition combination specified: ";
constexpr Text kBadQos = "Invalid qos specification: ";

bool IsShared(Scope scope) { return scope >= Scope::kUser; }

// As in Slurm, a QOS's count of jobs for a user or for an account overrides an association's.
bool Overrides(const BoundLimit& earlier, const Limit& limit, bool of_qos) {
  if (!earlier.tally.of_qos) return false;
  return earlier.limit.SameKind(limit) ||
         (!of_qos && limit.scope == Scope::kUser && earlier.limit.scope == Scope::kAccount &&
          earlier.limit.measure == limit.measure);
}

void Bind(const Limit& limit, TallyKey tally, const std::string& holder, Standing& standing) {
  if (IsShared(limit.scope) && std::ranges::count(standing.tallies, tally) == 0)
    standing.tallies.push_back(tally);
  if (std::ranges::none_of(standing.limits, [&](const BoundLimit& earlier) {
        return Overrides(earlier, limit, tally.of_qos);
      }))
    standing.limits.push_back({limit, tally, holder, LimitReason(limit, tally.of_qos)});
}

void BindLimits(const AccountTree& tree, const Applicant& applicant, Standing& standing) {
  std::array order = {standing.partition_qos, standing.qos};
  if (standing.qos != kNoHolder && tree.qos[standing.qos].flags.over_partition_qos)
    std::swap(order[0], order[1]);
  for (const HolderIndex index : order) {
    if (index == kNoHolder) continue;
    standing.deny_on_limit |= tree.qos[index].flags.deny_on_limit;
    for (const Limit& limit : tree.qos[index].limits) {
      const uint32_t subject = limit.scope == Scope::kUser ? applicant.uid.value()
                               : limit.scope == Scope::kAccount
                                   ? tree.FindAccount(applicant.account)
                                   : 0;
      Bind(limit, {limit.scope, true, index, subject}, "QOS " + tree.qos[index].name, standing);
    }
  }
  for (HolderIndex index = standing.association; index != kNoHolder;
       index = tree.associations[index].parent) {
    const Association& each = tree.associations[index];
    for (const Limit& limit : each.limits) {
      if (index == standing.association || limit.scope == Scope::kGroup)
        Bind(limit, {limit.scope, false, index},
             absl::StrCat(each.user, each.user.empty() ? "" : " in ", "account ", each.account),
             standing);
    }
  }
  for (const BoundLimit& bound : standing.limits) {
    const Limit& limit = bound.limit;
    if (limit.scope != Scope::kJob) continue;
    if (limit.measure == Measure::kWall && limit.value > 0)
      standing.terms.max_wall = Duration(std::llround(limit.value));
    if (limit.measure == Measure::kTresMinutes)
      standing.terms.max_minutes.emplace_back(limit.tres, std::llround(limit.value));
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
                                      const Applicant& applicant, const Standing& standing) {
  constexpr auto kImpossible = Obstacle::Kind::kImpossible;
  if (rules.associations && standing.association == kNoHolder) {
    return Obstacle{kImpossible, "InvalidAccount",
                    applicant.account.empty()
                        ? absl::StrCat(kBadAccount, applicant.user, " is in no account")
                        : absl::StrCat(kBadAccount, applicant.user, " may not use ",
                                       Quoted(applicant.account), " here; their accounts are: ",
                                       OwnAccounts(tree, tree.FindUser(applicant.user)))};
  }
  if (!rules.qos) return std::nullopt;
  const std::set<std::string>& granted = tree.associations[standing.association].qos;
  if (granted.contains(applicant.qos)) return std::nullopt;
  return Obstacle{
      kImpossible, "InvalidQOS",
      absl::StrCat(kBadQos, applicant.user, " in account ", applicant.account, " may use ",
                   absl::StrJoin(granted, ", "), ", and not ", Quoted(applicant.qos))};
}

// As in Slurm, a list of those allowed puts the list of those denied out of force.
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

std::optional<Obstacle> CheckPartition(const AccountTree& tree, const Applicant& applicant,
                                       const Standing& standing, const Partition& partition) {
  const auto has_account = [&](const std::string& name) {
    return tree.IsWithin(standing.association, name) || name == applicant.account;
  };
  if (const auto why = Excludes(partition.allow_accounts, partition.deny_accounts, has_account))
    return Obstacle{Obstacle::Kind::kLimit, "AccountNotAllowed",
                    absl::StrCat(kBadAccount, "the job's account is ", Quoted(applicant.account),
                                 ", and ", partition.name, *why)};
  if (const auto why = Excludes(partition.allow_qos, partition.deny_qos,
                                [&](const std::string& name) { return name == applicant.qos; }))
    return Obstacle{Obstacle::Kind::kLimit, "QOSNotAllowed",
                    absl::StrCat(kBadQos, "the job's QOS is ", Quoted(applicant.qos), ", and ",
                                 partition.name, *why)};
  if (!partition.qos.empty() && tree.FindQos(partition.qos) == kNoHolder)
    return Obstacle{
        Obstacle::Kind::kClosed, "InvalidQOS",
        absl::StrCat(partition.name, " has the QOS ", partition.qos, ", which does not exist yet")};
  return std::nullopt;
}

void SetPreemption(const Cluster& cluster, const Qos* qos, const Partition& partition,
                   Standing& standing) {
  const PreemptSettings& settings = cluster.settings.preemption;
  Preemptibility& own = standing.preemptibility;
  own.exempt_time =
      qos != nullptr ? qos->exempt_time.value_or(settings.exempt_time) : settings.exempt_time;
  if (settings.type == PreemptType::kPartition && !cluster.partitions.empty()) {
    const auto [lowest, highest] =
        std::ranges::minmax_element(cluster.partitions, {}, &Partition::priority_tier);
    standing.may_preempt = partition.priority_tier > lowest->priority_tier;
    standing.preempts_by_priority = settings.by_priority;
    if (partition.priority_tier < highest->priority_tier)
      own.mode = partition.preempt_mode.value_or(settings.mode);
    own.grace_time = partition.grace_time;
  } else if (settings.type == PreemptType::kQos && qos != nullptr) {
    standing.preempts = qos->preempts;
    standing.preempts_within = settings.within || qos->preempts_within;
    standing.preempts_by_priority = settings.by_priority || qos->preempts_by_priority;
    standing.may_preempt = standing.preempts_within || !qos->preempts.empty();
    if (standing.preempts_within || qos->depth > 0)
      own.mode = qos->preempt_mode.value_or(settings.mode);
    own.grace_time = qos->grace_time;
    own.depth = own.mode == PreemptMode::kOff ? 0 : qos->depth;
  }
  if (own.mode == PreemptMode::kSuspend) own.grace_time = own.exempt_time = {};
}

double Fraction(uint32_t priority, uint32_t highest, bool raw) {
  return raw ? priority : priority / std::max<double>(highest, 1);
}

}  // namespace

Standing StandingOf(const Cluster& cluster, const AccountTree& tree, const Applicant& applicant,
                    const Partition& partition) {
  const Settings& settings = cluster.settings;
  Standing standing{
      .association = tree.FindMember(applicant.user, applicant.account, partition.name),
      .qos = tree.FindQos(applicant.qos),
      .tier = partition.priority_tier};
  if (partition.qos != applicant.qos) standing.partition_qos = tree.FindQos(partition.qos);
  standing.obstacle = CheckIdentity(settings.enforce, tree, applicant, standing);
  if (!standing.obstacle) standing.obstacle = CheckPartition(tree, applicant, standing, partition);
  if (settings.enforce.limits) BindLimits(tree, applicant, standing);

  const Qos* qos = standing.qos == kNoHolder ? nullptr : &tree.qos[standing.qos];
  standing.requires_reservation = partition.requires_reservation;
  if (qos != nullptr) {
    standing.terms.lifts_time_limit = qos->flags.lifts_time_limit;
    standing.terms.lifts_max_nodes = qos->flags.lifts_max_nodes;
    standing.terms.lifts_min_nodes = qos->flags.lifts_min_nodes;
    standing.no_reserve = qos->flags.no_reserve;
    standing.requires_reservation |= qos->flags.requires_reservation;
    standing.usage_factor = qos->usage_factor;
    standing.qos_factor =
        Fraction(qos->priority, tree.highest_qos_priority, settings.priority.raw_qos);
  }
  if (standing.association != kNoHolder)
    standing.association_factor =
        Fraction(tree.associations[standing.association].priority, tree.highest_priority,
                 settings.priority.raw_association);
  SetPreemption(cluster, qos, partition, standing);
  return standing;
}

std::string DefaultQos(const AccountTree& tree, HolderIndex association) {
  if (association == kNoHolder) return "";
  const Association& own = tree.associations[association];
  return own.default_qos.empty() && own.qos.size() == 1 ? *own.qos.begin() : own.default_qos;
}

bool MayPreempt(PreemptType type, const Standing& job, uint32_t priority, const Standing& victim,
                uint32_t victim_priority) {
  if (victim.preemptibility.mode == PreemptMode::kOff) return false;
  const bool outranks = priority > victim_priority;
  if (job.preempts_by_priority && !outranks) return false;
  if (type == PreemptType::kPartition) return job.tier > victim.tier;
  return job.qos == victim.qos ? job.preempts_within && outranks
                               : std::ranges::count(job.preempts, victim.qos) > 0;
}

}  // namespace weft
