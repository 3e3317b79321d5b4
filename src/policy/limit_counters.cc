#include "policy/limit_counters.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr double kMinute = 60;

double Minutes(Duration span) { return static_cast<double>(span.count()) / kMinute; }

double Spent(const BoundLimit& bound, const UsageLedger& usage) {
  const Consumption& used = usage.Of(bound.tally.holder, bound.tally.of_qos);
  return bound.limit.measure == Measure::kWall ? used.wall
                                               : ValueOf(used.tres, bound.limit.tres) / kMinute;
}

double NeededAlone(const Limit& limit, const Standing& standing, const Load& load) {
  const double count =
      ValueOf(limit.scope == Scope::kNode ? load.most_on_a_node : load.tres, limit.tres);
  switch (limit.measure) {
    case Measure::kJobs:
    case Measure::kSubmitted:
      return 1;
    case Measure::kWall:
      return static_cast<double>(load.length.count());
    case Measure::kTres:
      return count;
    case Measure::kTresMinutes:
    case Measure::kTresRunMinutes:
      return count * Minutes(load.length) *
             (limit.scope == Scope::kJob ? 1 : standing.usage_factor);
  }
  return 0;
}

bool IsBudget(const Limit& limit) {
  return limit.scope == Scope::kGroup &&
         (limit.measure == Measure::kWall || limit.measure == Measure::kTresMinutes);
}

}  // namespace

std::string Breach::Message() const {
  const Limit& own = limit->limit;
  const auto show = [&own](double count) {
    return own.measure == Measure::kWall
               ? FormatClock(Duration(std::llround(count)))
               : absl::StrCat(own.tres, own.tres.empty() ? "" : "=",
                              FormatTresCount(own.tres, std::ceil(count)));
  };
  return absl::StrCat(kPolicyPhrase, own.key, " of ", limit->holder, " is ", show(own.value),
                      ", and the job needs ", show(needed),
                      used > 0 ? absl::StrCat(" on top of ", show(used)) : "", " [", limit->reason,
                      "]");
}

std::optional<Breach> CheckAlone(const Standing& standing, const Load& load, bool placed) {
  for (const BoundLimit& bound : standing.limits) {
    const Limit& limit = bound.limit;
    if (IsBudget(limit) || limit.measure == Measure::kJobs || limit.measure == Measure::kSubmitted)
      continue;
    const double needed = NeededAlone(limit, standing, load);
    if (limit.scope == Scope::kJobFloor ? !placed && needed < limit.value : needed > limit.value)
      return Breach{&bound, 0, needed};
  }
  return std::nullopt;
}

const Tallies::Tally& Tallies::Find(const TallyKey& key) const {
  static const Tally empty;
  const auto found = tallies_.find(key);
  return found == tallies_.end() ? empty : found->second;
}

void Tallies::CountSubmitted(const std::vector<TallyKey>& keys, int64_t jobs) {
  for (const TallyKey& key : keys) tallies_[key].submitted += jobs;
}

void Tallies::CountStarted(const Standing& standing, const Load& load, Time start, int sign) {
  const double rate = sign * standing.usage_factor;
  for (const TallyKey& key : standing.tallies) {
    Tally& tally = tallies_[key];
    tally.started += sign;
    if (tally.started == 0) {
      tally = {.submitted = tally.submitted};
      continue;
    }
    AddTres(tally.tres, load.tres, sign);
    AddTres(tally.rate, load.tres, rate);
    AddTres(tally.rate_from, load.tres, rate * Since(std::max(start, charged_until_)));
    AddTres(tally.rate_until, load.tres, rate * Since(start + load.length));
    for (const NodeIndex node : load.nodes) {
      auto& jobs = tally.nodes[node];
      jobs += sign;
      if (jobs == 0) tally.nodes.erase(node);
    }
  }
}

void Tallies::SetChargedUntil(Time now) {
  charged_until_ = now;
  for (auto& [key, tally] : tallies_) {
    tally.rate_from.clear();
    AddTres(tally.rate_from, tally.rate, Since(now));
  }
}

std::optional<Breach> Tallies::CheckSubmission(const Standing& standing, int64_t jobs) const {
  for (const BoundLimit& bound : standing.limits) {
    if (bound.limit.measure != Measure::kSubmitted) continue;
    const Breach breach{&bound, static_cast<double>(Find(bound.tally).submitted),
                        static_cast<double>(jobs)};
    if (breach.used + breach.needed > bound.limit.value) return breach;
  }
  return std::nullopt;
}

Breach Tallies::Weigh(const BoundLimit& bound, const Standing& standing, const Load& load,
                      const UsageLedger& usage, bool safe, Time now) const {
  const Limit& limit = bound.limit;
  const Tally& tally = Find(bound.tally);
  Breach breach{&bound, 0, NeededAlone(limit, standing, load)};
  const auto minutes = [&](const TresValues& until, double from) {
    return std::max(ValueOf(until, limit.tres) - from, 0.0) / kMinute;
  };
  const double rate_now = ValueOf(tally.rate, limit.tres) * Since(now);
  if (limit.measure == Measure::kJobs) {
    breach.used = static_cast<double>(tally.started);
  } else if (limit.measure == Measure::kTresRunMinutes) {
    breach.used = minutes(tally.rate_until, rate_now);
  } else if (IsBudget(limit)) {
    const double from = ValueOf(tally.rate_from, limit.tres);
    breach.used = Spent(bound, usage) +
                  (safe ? minutes(tally.rate_until, from) : (rate_now - from) / kMinute);
    // Otherwise anything that is left will do.
    if (!safe) breach.needed = std::min(breach.needed, 1 / kMinute);
  } else if (limit.tres == kNodeTres) {
    // A node counts once, however many of the jobs are on it.
    breach.used = static_cast<double>(tally.nodes.size());
    breach.needed = static_cast<double>(std::ranges::count_if(
        load.nodes, [&tally](NodeIndex node) { return !tally.nodes.contains(node); }));
  } else {
    breach.used = ValueOf(tally.tres, limit.tres);
  }
  return breach;
}

std::optional<Breach> Tallies::CheckStart(const Standing& standing, const Load& load,
                                          const UsageLedger& usage, bool safe, Time now) const {
  constexpr double kRounding = 1e-6;
  for (const BoundLimit& bound : standing.limits) {
    if (bound.limit.scope < Scope::kUser || bound.limit.measure == Measure::kSubmitted) continue;
    const Breach breach = Weigh(bound, standing, load, usage, safe, now);
    if (breach.needed > 0 && breach.used + breach.needed > bound.limit.value + kRounding)
      return breach;
  }
  return std::nullopt;
}

bool IsExhausted(const Standing& standing, const TresValues& tres, const UsageLedger& usage) {
  return standing.usage_factor > 0 &&
         std::ranges::any_of(standing.limits, [&](const BoundLimit& bound) {
           const Limit& limit = bound.limit;
           return IsBudget(limit) && (limit.tres.empty() || ValueOf(tres, limit.tres) > 0) &&
                  Spent(bound, usage) >= limit.value;
         });
}

}  // namespace weft
