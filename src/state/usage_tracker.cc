#include "state/usage_tracker.h"

#include <algorithm>

namespace weft {

Charge ChargeOf(const Layout& layout, std::shared_ptr<const Standing> standing, const Job& job) {
  const Run& run = *job.run;
  Charge charge{std::move(standing), {.tres = TresOf(*run.allocation)}};
  if (charge.standing->tallies.empty()) return charge;
  charge.load.length =
      std::min(job.DueTime(run.suspend_time) - run.start_time, Shape::kPlanningHorizon);
  for (const NodeAllocation& held : run.allocation->nodes) {
    if (const auto index = layout.FindNode(held.node)) charge.load.nodes.push_back(*index);
  }
  return charge;
}

Duration Uncharged(const Job& job, Time charged_until, Time until) {
  if (job.state == JobState::kSuspended) return {};
  const Time running_since = std::max(job.run->start_time, job.run->suspend_time);
  return std::max(until, running_since) - std::max(charged_until, running_since);
}

Books::Books(const UsageBook& book, std::shared_ptr<const AccountTree> tree, Time now)
    : tree_(std::move(tree)), usage_(book, tree_), tallies_(book.charged_until) {
  Reweigh(now);
}

void Books::SetTree(std::shared_ptr<const AccountTree> tree, Time now) {
  tree_ = std::move(tree);
  usage_ = UsageLedger(usage_.Book(), tree_);
  Reweigh(now);
}

void Books::Count(const JobEntry& entry, int sign) {
  if (!entry.charge)
    return tallies_.CountSubmitted(entry.job_class->tallies,
                                   sign * std::max<int64_t>(entry.job.array_tasks.size(), 1));
  tallies_.CountSubmitted(entry.charge->standing->tallies, sign);
  tallies_.CountStarted(*entry.charge->standing, entry.charge->load, entry.job.run->start_time,
                        sign);
}

void Books::Bill(const Settings& settings, const Job& job, const Charge& charge, Time until) {
  const Duration ran = Uncharged(job, usage_.charged_until(), until);
  if (ran == Duration()) return;
  usage_.Charge(*charge.standing, job.run->allocation->billing, charge.load.tres, ran,
                settings.priority.half_life);
  charged_since_ |= charge.standing->association != kNoHolder;
}

void Books::ClosePeriod(const Snapshot& live, Time now) {
  const Settings& settings = live.cluster().settings;
  const Time last = usage_.charged_until();
  usage_.Advance(now, settings);
  for (const Job* job : live.StartedJobs()) {
    const Charge& charge = *live.jobs.Find(job->id.value())->charge;
    usage_.Charge(*charge.standing, job->run->allocation->billing, charge.load.tres,
                  Uncharged(*job, std::max(last, usage_.reset_at()), now),
                  settings.priority.half_life);
  }
  tallies_.SetChargedUntil(now);
  Reweigh(now);
}

void Books::SetUsage(const std::vector<UsageOrder>& orders, Time now) {
  if (orders.empty()) return;
  for (const auto& [holder, of_qos, seconds] : orders) usage_.SetUsage(holder, of_qos, seconds);
  usage_.SumUp();
  Reweigh(now);
}

Time Books::NextReweigh() const {
  constexpr size_t kAssociationsPerSecond = 2000;
  return charged_since_
             ? weighed_at_ + Duration(1 + (tree_->associations.size() / kAssociationsPerSecond))
             : kNever;
}

void Books::Reweigh(Time now) {
  shares_ = std::make_shared<Shares>(
      Shares{usage_.charged_until(), usage_.totals(), FairTree(*tree_, usage_.totals())});
  weighed_usage_ = std::make_shared<UsageLedger>(usage_);
  weighed_at_ = now;
  charged_since_ = false;
}

}  // namespace weft
