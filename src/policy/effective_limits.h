// The limits, priority factors and preemption rules that apply to one user's jobs, for one account
// and QOS, in one partition.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/strong.h"
#include "model/account_tree.h"
#include "model/cluster.h"
#include "model/job.h"
#include "policy/limits.h"
#include "policy/tres_totals.h"

namespace weft {

struct AssociationKey {
  Uid uid;
  std::string user;
  std::string account;
  std::string qos;
  auto operator<=>(const AssociationKey&) const = default;
};

// Identifies a limit counter, which counts a set of jobs and the resources that they hold.
struct CounterKey {
  Scope scope = Scope::kGroup;
  bool of_qos = false;
  HolderIndex holder = kNoHolder;
  uint32_t subject = 0;  // For a QOS's limit per user or account: the uid or the association.

  auto operator<=>(const CounterKey&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const CounterKey& key) {
    return H::combine(std::move(state), key.scope, key.of_qos, key.holder, key.subject);
  }
};

// A limit as it applies to one user's jobs, with the counter that it is compared with.
struct BoundLimit {
  Limit limit;
  CounterKey counter;
  std::string reason;  // The word that squeue shows.
  // These are for messages. The holder sets the limit, as in "QOS gpu" or "account lab". The
  // counter counts the jobs of one `user`, or else those of all users of a `group`, such as
  // "account lab".
  std::string holder;
  std::string user;
  std::string group;
};

// How many of the waiting jobs under one counter may gain priority with age.
struct AccrueLimit {
  CounterKey counter;
  int64_t jobs = 0;  // INT64_MAX if another limit overrides this one, and the jobs only count here.
  std::string rule;  // As in "MaxJobsAccruePerUser of QOS slow".
  auto operator<=>(const AccrueLimit&) const = default;
};

struct Preemptibility {
  PreemptMode mode = PreemptMode::kOff;  // Also kOff if no job could preempt it.
  Duration grace_time{};
  Duration exempt_time{};
  uint32_t depth = 0;  // The job is queued behind all jobs of a smaller depth.
};

struct EffectiveLimits {
  HolderIndex association = kNoHolder;
  HolderIndex qos = kNoHolder;
  HolderIndex partition_qos = kNoHolder;  // Also kNoHolder if it is the same as `qos`.
  std::optional<Obstacle> obstacle;
  LimitDefaults limit_defaults;

  // For each kind of limit, the one that takes precedence. The Grp limits of every account above
  // the association are included too.
  std::vector<BoundLimit> limits;
  // Every counter that the jobs count in, even those of limits that are overridden for this user.
  std::vector<CounterKey> counters;
  bool deny_on_limit = false;
  bool no_reserve = false;
  bool requires_reservation = false;

  double usage_factor = 1;
  double association_factor = 0;
  double qos_factor = 0;

  uint32_t tier = 0;
  Preemptibility preemptibility;
  bool may_preempt = false;
  std::vector<HolderIndex> preempts;
  bool preempts_within = false;
  bool preempts_by_priority = false;

  std::vector<AccrueLimit> accrue_limits;
  uint32_t min_planned_priority = 0;  // A job of a lower priority gets no planned start.
  // With AccountingStorageEnforce=safe: the factor on a job's time limit when it asks to start.
  double safe_usage_factor = 1;
};

// Notes in a job which association and QOS it is under.
void SetAccountingIds(const AccountTree& tree, const EffectiveLimits& effective, JobSpec& spec);

EffectiveLimits EffectiveLimitsOf(const Cluster& cluster, const AccountTree& tree,
                                  const AssociationKey& submitter, const Partition& partition,
                                  TresTotals& totals);

// The QOS for a job that has no --qos.
std::string DefaultQos(const AccountTree& tree, HolderIndex association);

bool MayPreempt(PreemptType type, const EffectiveLimits& job, uint32_t priority,
                const EffectiveLimits& victim, uint32_t victim_priority);

}  // namespace weft
