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

struct Applicant {
  Uid uid;
  std::string user;
  std::string account;
  std::string qos;
  auto operator<=>(const Applicant&) const = default;
};

// Names a count of jobs and what they hold.
struct TallyKey {
  Scope scope = Scope::kGroup;
  bool of_qos = false;
  HolderIndex holder = kNoHolder;
  uint32_t subject = 0;  // Of a QOS: the uid, or the account's association.

  auto operator<=>(const TallyKey&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const TallyKey& key) {
    return H::combine(std::move(state), key.scope, key.of_qos, key.holder, key.subject);
  }
};

struct BoundLimit {
  Limit limit;
  TallyKey tally;
  std::string holder;  // "QOS gpu", "account lab".
  std::string reason;  // As squeue shows it.
};

struct Preemptibility {
  PreemptMode mode = PreemptMode::kOff;  // Off also if nothing could preempt it.
  Duration grace_time{};
  Duration exempt_time{};
  uint32_t depth = 0;  // It goes behind all jobs of less.
};

struct Standing {
  HolderIndex association = kNoHolder;
  HolderIndex qos = kNoHolder;
  HolderIndex partition_qos = kNoHolder;  // kNoHolder also if it is the job's own.
  std::optional<Obstacle> obstacle;
  Terms terms;

  // Of each kind of limit, the one that takes precedence; and a group's at every ancestor.
  std::vector<BoundLimit> limits;
  std::vector<TallyKey> tallies;  // All that its jobs count in, whoever's limit that is for.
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

Standing StandingOf(const Cluster& cluster, const AccountTree& tree, const Applicant& applicant,
                    const Partition& partition);

// For a job that names none.

std::string DefaultQos(const AccountTree& tree, HolderIndex association);

bool MayPreempt(PreemptType type, const Standing& job, uint32_t priority, const Standing& victim,
                uint32_t victim_priority);

}  // namespace weft
