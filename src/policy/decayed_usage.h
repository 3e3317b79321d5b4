// What each association and QOS has used, as it is charged and decays.
#pragma once

#include <memory>
#include <vector>

#include "model/usage.h"
#include "policy/effective_limits.h"

namespace weft {

class DecayedUsage {
 public:
  // A member's usage stays with their account if they are no longer in the tree.
  DecayedUsage(const UsageBook& stored_usage, std::shared_ptr<const AccountTree> tree);
  UsageBook Stored() const;

  // For `ran` seconds, which may be negative to undo a charge.
  void Charge(const EffectiveLimits& effective, double billing, const TresValues& tres,
              Duration ran, Duration half_life);
  // Decays all to `now`, and clears it if a new ResetPeriod has begun. Running jobs are to be
  // charged next, from the earlier charged_until.
  void Advance(Time now, const Settings& settings);
  // Clears what lies below the association, and gives it so many seconds of one CPU.
  void SetUsage(HolderIndex holder, bool of_qos, double seconds);
  // Brings the totals up to date after any number of those.
  void SumUp();

  Time began() const { return began_; }
  Time reset_at() const { return reset_at_; }
  Time charged_until() const { return charged_until_; }
  // For each association, with those below it.
  const std::vector<Consumption>& totals() const { return totals_; }
  const Consumption& Of(HolderIndex holder, bool of_qos) const {
    return (of_qos ? qos_ : totals_)[holder];
  }

 private:
  std::shared_ptr<const AccountTree> tree_;
  Time began_;
  Time reset_at_;
  Time charged_until_;
  std::vector<Consumption> own_;
  std::vector<Consumption> totals_;
  std::vector<Consumption> qos_;
};

}  // namespace weft
