// Counts the jobs under each association and QOS, whether or not it has limits.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "policy/tres_totals.h"
#include "query/account_visibility.h"
#include "query/queries.h"

namespace weft {
namespace {

// The sum of some jobs.
struct JobSum {
  LimitUse use;
  std::set<NodeIndex> nodes;  // A node counts once, however many of the jobs are on it.

  void Add(const JobSum& more) {
    use.running += more.use.running;
    use.accruing += more.use.accruing;
    use.submitted += more.use.submitted;
    AddTres(use.tres, more.use.tres, 1);
    AddTres(use.run_seconds, more.use.run_seconds, 1);
    nodes.insert(more.nodes.begin(), more.nodes.end());
  }
};

class LimitUseCounter {
 public:
  explicit LimitUseCounter(const QueryContext& context)
      : context_(context), live_(context.snapshot), tree_(*live_.accounts) {
    for (const HolderIndex index : tree_.InOrder()) sums_[{kNoHolder, index, ""}] = {};
    for (HolderIndex qos = 0; qos < tree_.qos.size(); ++qos) {
      if (!tree_.qos[qos].name.empty()) sums_[{qos, kNoHolder, ""}] = {};
    }
  }

  void CountWaiting() {
    // By class, with one of its jobs.
    absl::flat_hash_map<ClassId, std::pair<const JobEntry*, JobSum>> classes;
    live_.jobs.ForEach([&](const JobEntry& entry) {
      if (entry.class_id == kNoClass) return;
      auto& [example, sum] = classes[entry.class_id];
      example = &entry;
      const Job& job = entry.job;
      const int64_t tasks = std::max(job.array_tasks.size(), 1U);
      sum.use.submitted += tasks;
      sum.use.accruing += job.accrue_time != kNoTime && job.accrue_time <= context_.now ? tasks : 0;
    });
    for (const auto& [id, counted] : classes) {
      const auto& [example, sum] = counted;
      std::set<Key> keys;
      for (const PartitionChoice& choice : live_.ClassOf(*example)->choices)
        AddKeys(*choice.effective, *example->job.spec, keys);
      for (const Key& key : keys) sums_[key].Add(sum);
    }
  }

  void CountStarted() {
    for (const Job* job : live_.StartedJobs()) {
      const Charge& charge = *live_.jobs.Find(job->id.value())->charge;
      JobSum sum{.use = {.running = 1, .submitted = 1, .tres = charge.load.tres}};
      const auto left =
          static_cast<double>((ExpectedEnd(*job, context_.now) - context_.now).count());
      AddTres(sum.use.run_seconds, charge.load.tres, left * charge.effective->usage_factor);
      for (const NodeAllocation& held : job->attempt->allocation->nodes) {
        if (const auto index = live_.layout->FindNode(held.node)) sum.nodes.insert(*index);
      }
      std::set<Key> keys;
      AddKeys(*charge.effective, *job->spec, keys);
      for (const Key& key : keys) sums_[key].Add(sum);
    }
  }

  LimitUses Finish() && {
    const AccountVisibility visibility(tree_, context_.caller, live_.cluster().settings.privacy);
    LimitUses result;
    for (auto& [key, sum] : sums_) {
      LimitUse use = Name(key, std::move(sum.use));
      AddTres(use.tres, kNodeTres,
              static_cast<double>(sum.nodes.size()) - ValueOf(use.tres, kNodeTres));
      const Entity subject = use.user.empty() ? Entity{EntityKind::kAccount, use.account}
                             : use.account.empty()
                                 ? Entity{EntityKind::kUser, use.user}
                                 : Entity{EntityKind::kMember, use.user, use.account};
      if (subject.name.empty() || visibility.ShowsJobCounts(subject))
        result.uses.push_back(std::move(use));
    }
    return result;
  }

 private:
  // A QOS, an association and a user. A QOS has at most one of the other two, and its association
  // is that of an account.
  using Key = std::tuple<HolderIndex, HolderIndex, std::string>;

  void AddKeys(const EffectiveLimits& effective, const JobSpec& spec, std::set<Key>& keys) const {
    for (HolderIndex index = effective.association; index != kNoHolder;
         index = tree_.associations[index].parent)
      keys.emplace(kNoHolder, index, "");
    for (const HolderIndex qos : {effective.qos, effective.partition_qos}) {
      if (qos == kNoHolder) continue;
      keys.emplace(qos, kNoHolder, "");
      keys.emplace(qos, tree_.FindAccount(spec.account), "");
      keys.emplace(qos, kNoHolder, spec.owner.user);
    }
  }

  // Fills in all but the counts.
  LimitUse Name(const Key& key, LimitUse use) {
    const auto& [qos, association, user] = key;
    use.user = user;
    use.id = qos == kNoHolder ? tree_.associations[association].id : tree_.qos[qos].id;
    if (association != kNoHolder) {
      const Association& each = tree_.associations[association];
      std::tie(use.account, use.user, use.partition) =
          std::tie(each.account, each.user, each.partition);
    }
    if (qos == kNoHolder) {
      use.used = live_.usage->Of(association, /*of_qos=*/false);
      return use;
    }
    use.qos = tree_.qos[qos].name;
    if (association != kNoHolder || !user.empty()) return use;
    use.used = live_.usage->Of(qos, /*of_qos=*/true);
    if (tree_.qos[qos].flags.relative) {
      const std::vector<Partition>& partitions = live_.cluster().partitions;
      const auto partition = std::ranges::find(partitions, use.qos, &Partition::qos);
      use.relative_to =
          totals_.Of(live_.cluster(), partition == partitions.end() ? nullptr : &*partition);
    }
    return use;
  }

  const QueryContext& context_;
  const Snapshot& live_;
  const AccountTree& tree_;
  std::map<Key, JobSum> sums_;
  TresTotals totals_;
};

}  // namespace

LimitUses ListLimitUses(const QueryContext& context) {
  LimitUseCounter counter(context);
  counter.CountWaiting();
  counter.CountStarted();
  return std::move(counter).Finish();
}

}  // namespace weft
