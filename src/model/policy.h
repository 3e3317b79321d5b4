// The settings that make a site's policy.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/tres.h"

namespace weft {

// AccountingStorageEnforce.
struct AccountRules {
  bool associations = false;
  bool qos = false;
  bool limits = false;
  bool safe = false;  // A job starts only if its group has enough minutes for its whole time limit.
};

// PrivateData: the kinds of information that are hidden from other users.
struct Privacy {
  bool jobs = false;
  bool usage = false;
  bool users = false;
  bool accounts = false;
  bool reservations = false;
  bool nodes = false;
  bool partitions = false;
  bool events = false;
};

// The factors of a priority, or their weights.
struct PriorityParts {
  double age = 0;
  double association = 0;
  double fair_share = 0;
  double size = 0;
  double partition = 0;
  double qos = 0;
  TresValues tres;
  bool operator==(const PriorityParts&) const = default;
};

enum class BillingRule : uint8_t { kSum, kLargest, kLargestPlusGres };
enum class ResetPeriod : uint8_t { kNever, kDaily, kWeekly, kMonthly, kQuarterly, kYearly };

struct PrioritySettings {
  bool multifactor = false;
  PriorityParts weights;
  BillingRule billing = BillingRule::kSum;
  Duration max_age = std::chrono::days(7);
  Duration half_life = std::chrono::days(7);  // Zero: no decay.
  Duration period = std::chrono::minutes(5);
  ResetPeriod reset = ResetPeriod::kNever;
  bool favor_small = false;
  bool size_relative_to_time = false;
  bool accrue_always = false;
  // PriorityFlags=NO_NORMAL_*: the factor is not divided by the largest value in the cluster.
  bool raw_association = false;
  bool raw_partition = false;
  bool raw_qos = false;
  bool raw_tres = false;
  // Predictive ordering ranks jobs by their expected run time too, until they have waited for
  // predictive_patience.
  bool predictive = false;
  Duration predictive_patience = std::chrono::hours(60);

  // Whether ranks change over time. If not, a job's rank depends only on its own fields.
  bool RanksMove() const { return multifactor || predictive; }
};

enum class PreemptType : uint8_t { kNone, kQos, kPartition };
enum class PreemptMode : uint8_t { kOff, kCancel, kRequeue, kSuspend };

inline Text PreemptModeName(PreemptMode mode) {
  constexpr auto kNames = std::to_array<Text>({"OFF", "CANCEL", "REQUEUE", "SUSPEND"});
  return kNames.at(static_cast<size_t>(mode));
}

struct PreemptSettings {
  PreemptType type = PreemptType::kNone;
  PreemptMode mode = PreemptMode::kOff;
  bool within = false;
  bool by_priority = false;
  Duration exempt_time{};
  bool send_user_signal = false;
};

// The site's programs for one hook, which run one after another. A path may contain wildcards.
struct Hook {
  std::vector<std::string> programs;
  Duration timeout = std::chrono::minutes(10);
  std::vector<std::string> arguments;  // For each program.
};

// Splits a program from its arguments at blanks. The hook of an empty command has no program.
Hook HookOfCommand(Text command);

struct HookSettings {
  Hook prolog;
  Hook epilog;
  Hook task_prolog;
  Hook task_epilog;
  Hook controller_prolog;  // PrologSlurmctld
  Hook controller_epilog;
  Hook reboot;
  Hook health_check{.timeout = std::chrono::minutes(1)};
  Duration health_interval{};  // Zero: only when an agent connects.
  bool checks_idle = true;
  bool checks_mixed = true;
  bool checks_full = true;
  bool checks_drained = true;
  bool hold_on_prolog_failure = true;
};

}  // namespace weft
