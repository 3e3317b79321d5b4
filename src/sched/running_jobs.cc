#include "sched/running_jobs.h"

#include <algorithm>
#include <map>

namespace weft {
namespace {

// A suspended job keeps its memory, GPUs and licences, and loses no work.
Candidate CandidateOf(const Layout& layout, JobId id, const Occupant& occupant, Time now) {
  Candidate candidate{id, occupant.claim, occupant.until};
  if (occupant.standing->preemptibility.mode != PreemptMode::kSuspend) {
    candidate.loss = std::max(occupant.billing, 1.0) *
                     static_cast<double>((now - occupant.working_since).count() + 1);
    return candidate;
  }
  constexpr double kSlight = 1e-6;
  candidate.loss =
      kSlight *
      (occupant.stage == Occupant::Stage::kYielded ? kSlight : std::max(occupant.billing, 1.0));
  candidate.freed.licenses.clear();
  for (Share& share : candidate.freed.shares) {
    for (size_t column = 0; column < share.amounts.size(); ++column) {
      if (!layout.node(share.node).CountsCpus(column)) share.amounts[column] = 0;
    }
  }
  return candidate;
}

}  // namespace

void Occupants::Add(JobId id, Occupant occupant, Ledger& ledger) {
  ledger.Take(occupant.claim, kNoTime, occupant.until);
  by_end_.emplace(occupant.until, id);
  if (occupant.standing->preemptibility.mode != PreemptMode::kOff) preemptible_.insert(id);
  all_.emplace(id, std::move(occupant));
}

void Occupants::Remove(JobId id, Ledger& ledger) {
  const auto found = all_.find(id);
  ledger.Give(found->second.claim, kNoTime, found->second.until);
  by_end_.erase({found->second.until, id});
  preemptible_.erase(id);
  all_.erase(found);
}

void Occupants::EnterAll(Ledger& ledger) const {
  for (const auto& [id, occupant] : all_) ledger.Take(occupant.claim, kNoTime, occupant.until);
}

void Occupants::ExtendOverdue(Time now, Ledger& ledger) {
  while (!by_end_.empty() && by_end_.begin()->first <= now) {
    const JobId id = by_end_.begin()->second;
    by_end_.erase(by_end_.begin());
    Occupant& occupant = all_.at(id);
    ledger.Give(occupant.claim, kNoTime, occupant.until);
    occupant.until = now + Duration(1);
    ledger.Take(occupant.claim, kNoTime, occupant.until);
    by_end_.emplace(occupant.until, id);
  }
}

std::optional<Eviction> Occupants::Evict(Ledger& ledger, const Layout& layout,
                                         const PartitionChoice& choice, const LinePlace& place,
                                         Time now, const Bars& bars) const {
  const std::vector<NodeIndex>& nodes = choice.shape->partition->nodes;
  const auto in_the_way = [&nodes](const Share& share) {
    return std::ranges::binary_search(nodes, share.node);
  };
  std::map<Time, std::vector<Candidate>> by_going;  // By when they would be out of the way.
  Time all_left = now;
  for (const JobId id : preemptible_) {
    const Occupant& other = all_.at(id);
    if (other.submission == place.key().submission || other.exempt_until > now ||
        !MayPreempt(layout.cluster().settings.preemption.type, *choice.standing, place.priority(),
                    *other.standing, other.priority) ||
        std::ranges::none_of(other.claim.shares, in_the_way))
      continue;
    const Preemptibility& terms = other.standing->preemptibility;
    if (other.stage == Occupant::Stage::kLeaving) {
      by_going.try_emplace(all_left = std::max(all_left, other.until));
    } else {
      by_going[terms.mode == PreemptMode::kSuspend ? now : now + terms.grace_time + Duration(1)]
          .push_back(CandidateOf(layout, id, other, now));
    }
  }
  if (place.has_victims()) {
    if (auto booking = ledger.Earliest({choice.shape}, now, INT64_MAX, bars);
        booking && booking->start <= all_left)
      return Eviction{*std::move(booking)};
  }
  std::vector<Candidate> candidates;
  for (auto& [start, more] : by_going) {
    std::ranges::move(more, std::back_inserter(candidates));
    // One that will have ended by then is in nobody's way.
    std::erase_if(candidates, [time = start](const Candidate& each) { return each.until <= time; });
    auto eviction = ChooseVictims(ledger, layout, *choice.shape, candidates, start, bars);
    if (!eviction) continue;
    if (eviction->victims.empty())
      eviction->booking =
          ledger.Earliest({choice.shape}, now, INT64_MAX, bars).value_or(eviction->booking);
    return eviction;
  }
  return std::nullopt;
}

}  // namespace weft
