// Where a user's jobs of one account and QOS stand in one partition.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/strong.h"
#include "model/account_tree.h"
#include "model/cluster.h"
#include "policy/limits.h"

namespace weft {

struct AssociationKey {
  Uid uid;
  std::string user;
  std::string account;
  std::string qos;
  auto operator<=>(const AssociationKey&) const = default;
};

// Names a count of jobs and what they hold.
struct CounterKey {
  Scope scope = Scope::kGroup;
  bool of_qos = false;
  HolderIndex holder = kNoHolder;
  uint32_t subject = 0;  // Of a QOS: the uid, or the account's association.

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

struct Preemptibility {
  PreemptMode mode = PreemptMode::kOff;  // Off also if nothing could preempt it.
  Duration grace_time{};
  Duration exempt_time{};
  uint32_t depth = 0;  // It goes behind all jobs of less.
};

struct EffectiveLimits {
  HolderIndex association = kNoHolder;
  HolderIndex qos = kNoHolder;
  HolderIndex partition_qos = kNoHolder;  // kNoHolder also if it is the job's own.
  std::optional<Obstacle> obstacle;
  LimitDefaults limit_defaults;

  // Of each kind of limit, the one that takes precedence; and a group's at every ancestor.
  std::vector<BoundLimit> limits;
  std::vector<CounterKey> counters;  // All that its jobs count in, whoever's limit that is for.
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
};

EffectiveLimits EffectiveLimitsOf(const Cluster& cluster, const AccountTree& tree,
                                  const AssociationKey& submitter, const Partition& partition);

// For a job that names none.

std::string DefaultQos(const AccountTree& tree, HolderIndex association);

bool MayPreempt(PreemptType type, const EffectiveLimits& job, uint32_t priority,
                const EffectiveLimits& victim, uint32_t victim_priority);

}  // namespace weft
