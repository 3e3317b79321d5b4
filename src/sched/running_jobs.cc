#include "sched/running_jobs.h"

#include <algorithm>
#include <map>

namespace weft {
namespace {

// A suspended job keeps its memory, GPUs and licences, and loses no work.
Candidate CandidateOf(const Layout& layout, JobId id, const RunningJob& running, PreemptMode mode,
                      Time now) {
  Candidate candidate{id, running.claim, running.until};
  if (mode != PreemptMode::kSuspend) {
    candidate.loss = std::max(running.billing, 1.0) *
                     static_cast<double>((now - running.working_since).count() + 1);
    return candidate;
  }
  constexpr double kSlight = 1e-6;
  candidate.loss =
      kSlight *
      (running.stage == RunningJob::Stage::kYielded ? kSlight : std::max(running.billing, 1.0));
  candidate.freed.licenses.clear();
  candidate.freed.user.reset();  // It stays on its nodes.
  for (NodeClaim& node_claim : candidate.freed.nodes) {
    for (size_t column = 0; column < node_claim.amounts.size(); ++column) {
      if (!layout.node(node_claim.node).CountsCpus(column)) node_claim.amounts[column] = 0;
    }
  }
  return candidate;
}

}  // namespace

void RunningJobs::Add(JobId id, RunningJob running, ResourcePlan& plan) {
  plan.Take(running.claim, kNoTime, running.until);
  by_end_.emplace(running.until, id);
  if (running.effective->preemptibility.mode != PreemptMode::kOff) preemptible_.insert(id);
  if (running.vacate_time) possible_guests_.insert(id);
  all_.emplace(id, std::move(running));
}

void RunningJobs::Remove(JobId id, ResourcePlan& plan) {
  const auto found = all_.find(id);
  plan.Give(found->second.claim, kNoTime, found->second.until);
  by_end_.erase({found->second.until, id});
  preemptible_.erase(id);
  possible_guests_.erase(id);
  claim_positions_.erase(id);
  all_.erase(found);
}

void RunningJobs::RemoveNode(JobId id, NodeIndex node, ResourcePlan& plan) {
  RunningJob& job = all_.at(id);
  std::vector<NodeClaim>& nodes = job.claim.nodes;
  auto& positions = claim_positions_[id];
  for (size_t i = positions.size(); i < nodes.size(); ++i) positions[nodes[i].node] = i;
  const size_t position = positions.at(node);
  positions[nodes.back().node] = position;
  positions.erase(node);
  std::swap(nodes[position], nodes.back());
  plan.Give({{std::move(nodes.back())}, {}, job.claim.reservation_id, job.claim.user}, kNoTime,
            job.until);
  nodes.pop_back();
}

void RunningJobs::AddAllTo(ResourcePlan& plan) const {
  for (const auto& [id, running] : all_) plan.Take(running.claim, kNoTime, running.until);
}

bool RunningJobs::ExtendOverdue(Time now, ResourcePlan& plan) {
  bool any = false;
  while (!by_end_.empty() && by_end_.begin()->first <= now) {
    const JobId id = by_end_.begin()->second;
    by_end_.erase(by_end_.begin());
    RunningJob& running = all_.at(id);
    plan.Give(running.claim, kNoTime, running.until);
    running.until = now + Duration(1);
    plan.Take(running.claim, kNoTime, running.until);
    by_end_.emplace(running.until, id);
    any = true;
  }
  return any;
}

Preemptibility RunningJobs::RulesFor(JobId victim, const ResourcePlan& plan, const Shape& shape,
                                     Time now) const {
  const RunningJob& running = all_.at(victim);
  if (!plan.MustMakeWay(running.claim, running.vacate_time, shape, now))
    return running.effective->preemptibility;
  return {.mode = PreemptMode::kRequeue, .grace_time = running.vacate_time.value_or(Duration())};
}

std::optional<Eviction> RunningJobs::Evict(ResourcePlan& plan, const Layout& layout,
                                           const PartitionChoice& choice, const QueueRank& rank,
                                           Time now, const ExcludedGres& excluded) const {
  const std::vector<NodeIndex>& nodes = choice.shape->partition->nodes;
  const auto in_the_way = [&nodes](const NodeClaim& node_claim) {
    return std::ranges::binary_search(nodes, node_claim.node);
  };
  // Keyed by when the candidates would be gone.
  std::map<Time, std::vector<Candidate>> by_departure;
  Time all_left = now;
  const auto is_preemptible = [&](const RunningJob& other) {
    return choice.effective->may_preempt &&
           other.effective->preemptibility.mode != PreemptMode::kOff && other.exempt_until <= now &&
           MayPreempt(layout.cluster().settings.preemption.type, *choice.effective, rank.priority(),
                      *other.effective, other.priority);
  };
  std::vector<JobId> ids;
  std::ranges::set_union(preemptible_, possible_guests_, std::back_inserter(ids));
  for (const JobId id : ids) {
    const RunningJob& other = all_.at(id);
    if (other.submission == rank.key().submission ||
        !(is_preemptible(other) ||
          plan.MustMakeWay(other.claim, other.vacate_time, *choice.shape, now)) ||
        std::ranges::none_of(other.claim.nodes, in_the_way))
      continue;
    const Preemptibility rules = RulesFor(id, plan, *choice.shape, now);
    if (other.stage == RunningJob::Stage::kLeaving) {
      by_departure.try_emplace(all_left = std::max(all_left, other.until));
    } else {
      by_departure[rules.mode == PreemptMode::kSuspend ? now : now + rules.grace_time + Duration(1)]
          .push_back(CandidateOf(layout, id, other, rules.mode, now));
    }
  }
  if (rank.has_victims()) {
    if (auto booking = plan.Earliest({choice.shape}, now, INT64_MAX, excluded);
        booking && booking->start <= all_left)
      return Eviction{*std::move(booking)};
  }
  std::vector<Candidate> candidates;
  for (auto& [start, more] : by_departure) {
    std::ranges::move(more, std::back_inserter(candidates));
    // A job that ends by then anyway need not be preempted.
    std::erase_if(candidates, [time = start](const Candidate& each) { return each.until <= time; });
    auto eviction = ChooseVictims(plan, layout, *choice.shape, candidates, start, excluded);
    if (!eviction) continue;
    if (eviction->victims.empty())
      eviction->booking =
          plan.Earliest({choice.shape}, now, INT64_MAX, excluded).value_or(eviction->booking);
    return eviction;
  }
  return std::nullopt;
}

}  // namespace weft
