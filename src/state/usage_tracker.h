// Who has how much running and has used how much, and the fair shares that follow.
#pragma once

#include <memory>

#include "state/snapshot.h"

namespace weft {

// What RawUsage= sets for an association or a QOS.
struct UsageOrder {
  HolderIndex holder;
  bool of_qos;
  double seconds;
};

Charge ChargeOf(const Layout& layout, std::shared_ptr<const EffectiveLimits> effective,
                const Job& job);
// How long a job ran between when it was last charged and `until`. Negative if it turns out to
// have ended before it was last charged.
Duration Uncharged(const Job& job, Time charged_until, Time until);

class UsageTracker {
 public:
  UsageTracker(const UsageBook& stored_usage, std::shared_ptr<const AccountTree> tree, Time now);

  LimitCounters& counters() { return counters_; }
  const DecayedUsage& usage() const { return usage_; }
  // As of the last Reweigh.
  const std::shared_ptr<const Shares>& shares() const { return shares_; }
  const std::shared_ptr<const DecayedUsage>& weighed_usage() const { return weighed_usage_; }

  // The tallies are kept, so each association must be where it was, or they must be cleared.
  void SetTree(std::shared_ptr<const AccountTree> tree, Time now);
  void ClearCounters() { counters_ = LimitCounters(usage_.charged_until()); }
  // `sign` is 1 as the record comes, and -1 as it goes.
  void Count(const JobEntry& entry, int sign);

  // For a job that stops running at `until`.
  void Bill(const Settings& settings, const Job& job, const Charge& charge, Time until);
  // Decays the usage, and charges the running jobs.
  void ClosePeriod(const Snapshot& live, Time now);
  void SetUsage(const std::vector<UsageOrder>& orders, Time now);

  // Charges are weighed promptly, but in a large tree not for each job that ends.
  Time NextReweigh() const;
  void Reweigh(Time now);

 private:
  std::shared_ptr<const AccountTree> tree_;
  DecayedUsage usage_;
  LimitCounters counters_;
  std::shared_ptr<const Shares> shares_;
  std::shared_ptr<const DecayedUsage> weighed_usage_;
  Time weighed_at_;
  bool charged_since_ = false;
};

}  // namespace weft
