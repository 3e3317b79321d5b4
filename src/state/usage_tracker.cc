#include "state/usage_tracker.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace weft {
namespace {

// A renamed user's associations keep their ids, and so their usage.
UsageBook UnderNewNames(const AccountTree& before, const AccountTree& after, UsageBook book) {
  absl::flat_hash_map<uint32_t, Text> users;
  for (const Association& each : after.associations) users.emplace(each.id, each.user);
  for (UsageRecord& record : book.records) {
    const HolderIndex own = before.FindMember(record.user, record.account, record.partition);
    const auto user = own == kNoHolder ? users.end() : users.find(before.associations[own].id);
    if (user != users.end()) record.user = std::string(user->second);
  }
  return book;
}

}  // namespace
Charge ChargeOf(const Layout& layout, std::shared_ptr<const EffectiveLimits> effective,
                const Job& job) {
  const Attempt& attempt = *job.attempt;
  const std::shared_ptr<const Allocation> remaining = attempt.RemainingAllocation();
  Charge charge{std::move(effective), {.tres = TresOf(*remaining)}, remaining->billing};
  if (charge.effective->counters.empty()) return charge;
  charge.load.length =
      std::min(job.DueTime(attempt.suspend_time) - attempt.start_time, Shape::kPlanningHorizon);
  for (const NodeAllocation& held : remaining->nodes) {
    if (const auto index = layout.FindNode(held.node)) charge.load.nodes.push_back(*index);
  }
  return charge;
}

Duration Uncharged(const Job& job, Time charged_until, Time until) {
  if (job.state == JobState::kSuspended || job.attempt->phase == Phase::kBooting) return {};
  // A job is charged up to each suspension and each departure or replacement of a node, as that
  // happens.
  Time running_since = std::max(job.attempt->start_time, job.attempt->suspend_time);
  for (const Departure& departure : job.attempt->departures)
    running_since = std::max({running_since, departure.time, departure.replaced_at});
  return std::max(until, running_since) - std::max(charged_until, running_since);
}

UsageTracker::UsageTracker(const UsageBook& stored_usage, std::shared_ptr<const AccountTree> tree,
                           Time now)
    : tree_(std::move(tree)), usage_(stored_usage, tree_), counters_(stored_usage.charged_until) {
  Reweigh(now);
}

void UsageTracker::SetTree(std::shared_ptr<const AccountTree> tree, Time now) {
  usage_ = DecayedUsage(UnderNewNames(*tree_, *tree, usage_.Stored()), tree);
  tree_ = std::move(tree);
  Reweigh(now);
}

void UsageTracker::Count(const Snapshot& live, const JobEntry& entry, int sign) {
  if (!entry.charge)
    return counters_.CountSubmitted(live.ClassOf(entry)->counters,
                                    sign * std::max<int64_t>(entry.job.array_tasks.size(), 1));
  counters_.CountSubmitted(entry.charge->effective->counters, sign);
  counters_.CountStarted(*entry.charge->effective, entry.charge->load,
                         entry.job.attempt->start_time, sign);
}

void UsageTracker::Bill(const Settings& settings, const Job& job, const Charge& charge,
                        Time until) {
  const Duration ran = Uncharged(job, usage_.charged_until(), until);
  if (ran == Duration()) return;
  usage_.Charge(*charge.effective, charge.billing, charge.load.tres, ran,
                settings.priority.half_life);
  has_new_charges_ |= charge.effective->association != kNoHolder;
}

void UsageTracker::ClosePeriod(const Snapshot& live, Time now) {
  const Settings& settings = live.cluster().settings;
  const Time last = usage_.charged_until();
  usage_.Advance(now, settings);
  for (const Job* job : live.StartedJobs()) {
    const Charge& charge = *live.jobs.Find(job->id.value())->charge;
    usage_.Charge(*charge.effective, charge.billing, charge.load.tres,
                  Uncharged(*job, std::max(last, usage_.reset_at()), now),
                  settings.priority.half_life);
  }
  counters_.SetChargedUntil(now);
  Reweigh(now);
}

void UsageTracker::SetUsage(const std::vector<RawUsage>& usages, Time now) {
  if (usages.empty()) return;
  for (const auto& [holder, of_qos, seconds] : usages) usage_.SetUsage(holder, of_qos, seconds);
  usage_.SumUp();
  Reweigh(now);
}

void UsageTracker::Import(const UsageBook& earlier, const UsageBook& latest, Time now) {
  usage_.Import(earlier, latest);
  Reweigh(now);
}

Time UsageTracker::NextReweigh() const {
  constexpr size_t kAssociationsPerSecond = 2000;
  return has_new_charges_
             ? weighed_at_ + Duration(1 + (tree_->associations.size() / kAssociationsPerSecond))
             : kNever;
}

void UsageTracker::Reweigh(Time now) {
  shares_ = std::make_shared<Shares>(
      Shares{usage_.charged_until(), usage_.totals(), FairTree(*tree_, usage_.totals())});
  weighed_usage_ = std::make_shared<DecayedUsage>(usage_);
  weighed_at_ = now;
  has_new_charges_ = false;
}

}  // namespace weft
