// The part of Classifier that finds the classes and effective limits that an edit makes invalid.
//
// A class is made of a parsed request and, for each partition, a fit, effective limits and the
// right to use a reservation. The class stays valid if all of these do.
#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/text.h"
#include "sched/placement/cluster_comparison.h"
#include "sched/queue/classifier.h"
#include "sched/queue/partition_fit.h"

namespace weft {
namespace {

// Either may be missing.
bool SameObstacle(const auto& a, const auto& b) {
  if (!a || !b) return !a && !b;
  return a->kind == b->kind && a->reason == b->reason && a->Message() == b->Message();
}

// These structured bindings name every member, so a new member fails the build until it is
// compared too.

bool SameBoundLimit(const BoundLimit& a, const BoundLimit& b) {
  const auto fields = [](const BoundLimit& bound) {
    const auto& [limit, counter, reason, holder, user, group] = bound;
    const auto& [scope, measure, key, tres, value] = limit;
    return std::tie(scope, measure, key, tres, value, counter, reason, holder, user, group);
  };
  return fields(a) == fields(b);
}

bool SameEffectiveLimits(const EffectiveLimits& a, const EffectiveLimits& b) {
  const auto plain_fields = [](const EffectiveLimits& effective) {
    const auto& [association, qos, partition_qos, obstacle, limit_defaults, limits, counters,
                 deny_on_limit, no_reserve, requires_reservation, usage_factor, association_factor,
                 qos_factor, tier, preemptibility, may_preempt, preempts, preempts_within,
                 preempts_by_priority, accrue_limits, min_planned_priority, safe_usage_factor] =
        effective;
    const auto& [mode, grace_time, exempt_time, depth] = preemptibility;
    return std::tie(association, qos, partition_qos, limit_defaults, counters, deny_on_limit,
                    no_reserve, requires_reservation, usage_factor, association_factor, qos_factor,
                    tier, mode, grace_time, exempt_time, depth, may_preempt, preempts,
                    preempts_within, preempts_by_priority, accrue_limits, min_planned_priority,
                    safe_usage_factor);
  };
  return plain_fields(a) == plain_fields(b) && SameObstacle(a.obstacle, b.obstacle) &&
         std::ranges::equal(a.limits, b.limits, SameBoundLimit);
}

// Whether the clusters have the same CPUs, features, GRES and licences for a request to name.
bool OfferTheSame(const Cluster& a, const Cluster& b) {
  return a.settings.gres_types == b.settings.gres_types &&
         a.settings.licenses == b.settings.licenses &&
         std::ranges::equal(a.nodes, b.nodes, SameResources);
}

// Whether the layouts have the same partitions, with the same rules and priority factors.
bool HaveSamePartitions(const Layout& a, const Layout& b) {
  return std::ranges::equal(a.cluster().partitions, b.cluster().partitions,
                            [&](const Partition& x, const Partition& y) {
                              return a.PlacementRules(x.name) == b.PlacementRules(y.name) &&
                                     x.priority_factor == y.priority_factor;
                            });
}

// Whether an account that both trees have is below another parent in the second.
bool AnyAccountMoved(const AccountTree& before, const AccountTree& after) {
  const auto parent_of = [](const AccountTree& tree, HolderIndex index) -> const std::string& {
    return tree.associations[tree.associations[index].parent].account;
  };
  return std::ranges::any_of(before.accounts, [&](const auto& entry) {
    const auto& [name, old_index] = entry;
    const HolderIndex new_index = after.FindAccount(name);
    return name != kRootAccount && new_index != kNoHolder &&
           parent_of(before, old_index) != parent_of(after, new_index);
  });
}

}  // namespace

// Switches a classifier to its new inputs, and holds the old ones for comparison.
class Classifier::Updater {
 public:
  Updater(Classifier& classifier, std::shared_ptr<const Layout> layout,
          std::shared_ptr<const AccountTree> tree, std::shared_ptr<const Reservations> reservations)
      : classifier_(classifier),
        old_layout_(std::exchange(classifier.layout_, std::move(layout))),
        old_tree_(std::exchange(classifier.tree_, std::move(tree))),
        old_access_(std::exchange(classifier.access_,
                                  NodeAccessTable(*classifier.layout_, std::move(reservations)))),
        layout_replaced_(old_layout_ != classifier.layout_),
        resources_changed_(layout_replaced_ &&
                           !OfferTheSame(old_layout_->cluster(), classifier.cluster())),
        placement_changed_(
            resources_changed_ ||
            (layout_replaced_ && !HaveSamePartitions(*old_layout_, *classifier.layout_))) {}

  Outdated Run() && {
    if (placement_changed_) classifier_.shapes_ = {};
    if (layout_replaced_) classifier_.totals_ = {};
    if (layout_replaced_ || old_tree_ != classifier_.tree_) DropOutdatedLimits();
    // Many edits, such as a user's first job, need not even look at the classes. An account that
    // moves may gain or lose the right to use a reservation.
    if (placement_changed_ || !outdated_limits_.empty() ||
        old_access_.reservations() != classifier_.access_.reservations() ||
        AnyAccountMoved(*old_tree_, *classifier_.tree_)) {
      for (auto& [request, family] : classifier_.families_) UpdateFamily(request, family);
    }
    return std::move(outdated_);
  }

 private:
  void DropOutdatedLimits() {
    std::erase_if(classifier_.effective_limits_, [this](const auto& entry) {
      const auto& [key, limits] = entry;
      if (limits.use_count() == 1) return true;  // No class and no job has these.
      if (SameEffectiveLimits(*limits, classifier_.ComputeLimits(key.first, key.second)))
        return false;
      outdated_.limits.push_back(limits);
      outdated_limits_.insert(limits.get());
      return true;
    });
  }

  void UpdateFamily(const std::shared_ptr<const ResourceRequest>& request, Family& family) {
    const bool parse_changed = resources_changed_ && ParsesDifferently(*request);
    std::vector<std::shared_ptr<const PartitionFit>> outdated_fits;
    absl::erase_if(family.fits, [&](const auto& entry) {
      const auto& [key, fit] = entry;
      if (!parse_changed && IsValid(request, family, *key, *fit)) return false;
      outdated_fits.push_back(fit);
      return true;
    });
    if (outdated_fits.empty() && outdated_limits_.empty() && request->reservation.empty() &&
        old_access_.magnetic().empty() && classifier_.access_.magnetic().empty())
      return;
    classifier_.class_count_ -= absl::erase_if(family.classes, [&](const auto& job_class) {
      const auto is_outdated = [&](const PartitionChoice& choice) {
        return outdated_limits_.contains(choice.effective.get()) ||
               std::ranges::count(outdated_fits, choice.fit) > 0 ||
               PermissionChanged(*job_class, choice) || MagnetsChanged(*job_class, choice);
      };
      if (std::ranges::none_of(job_class->choices, is_outdated)) return false;
      outdated_.classes.push_back(job_class);
      return true;
    });
  }

  // Between clusters that can share classes, only the error and the warnings can differ.
  bool ParsesDifferently(const ResourceRequest& request) const {
    const absl::StatusOr<ParsedRequest> before = ParseRequest(old_layout_->cluster(), request);
    const absl::StatusOr<ParsedRequest> after = ParseRequest(classifier_.cluster(), request);
    return before.status() != after.status() ||
           (before.ok() && before->warnings != after->warnings);
  }

  bool IsValid(const std::shared_ptr<const ResourceRequest>& request, Family& family,
               const FitKey& key, const PartitionFit& fit) const {
    const std::string& reservation = key.ReservationOf(*request);
    if (!classifier_.access_.SameAccess(old_access_, reservation, key.partition)) return false;
    if (!placement_changed_) return true;
    // A fit without a shape is only a refusal, whose text may name other partitions.
    if (!fit.shape) {
      const PartitionFit again =
          classifier_.Fit({request, ParseRequest(classifier_.cluster(), *request), family}, key);
      return !again.shape && SameObstacle(again.obstacle, fit.obstacle);
    }
    const Layout& layout = *classifier_.layout_;
    // Priority factors are fractions of the whole cluster, so a change elsewhere can alter them.
    return layout.PlacementRules(key.partition) == fit.partition &&
           PriorityFactorsOf(layout, key.partition, fit.shape->demand, fit.load) == fit.factors;
  }

  // Whether the class has gained or lost the right to use a reservation that it names.
  bool PermissionChanged(const JobClass& job_class, const PartitionChoice& choice) const {
    const AssociationKey& submitter = job_class.key.submitter;
    return std::ranges::any_of(
        SplitList(job_class.request->reservation), [&](const std::string& name) {
          const NodeAccessTable::Reserved* before = old_access_.Find(name);
          const NodeAccessTable::Reserved* after = classifier_.access_.Find(name);
          return before != nullptr && after != nullptr &&
                 MayUseReservation(*before->reservation, *old_tree_, submitter, choice) !=
                     MayUseReservation(*after->reservation, *classifier_.tree_, submitter, choice);
        });
  }

  // Whether the MAGNETIC reservations that are open to the class are others, or hold something
  // else.
  bool MagnetsChanged(const JobClass& job_class, const PartitionChoice& choice) const {
    if (choice.obstacle || !job_class.request->reservation.empty()) return false;
    const auto open_in = [&](const NodeAccessTable& access, const AccountTree& tree) {
      std::vector<std::string> names = access.magnetic();
      std::erase_if(names, [&](const std::string& name) {
        const Reservation& reservation = *access.Find(name)->reservation;
        return !reservation.Attracts(job_class.key.submitter.user) ||
               !MayUseReservation(reservation, tree, job_class.key.submitter, choice);
      });
      return names;
    };
    const std::vector<std::string> names = open_in(classifier_.access_, *classifier_.tree_);
    return names != open_in(old_access_, *old_tree_) ||
           std::ranges::any_of(names, [&](const std::string& name) {
             return !classifier_.access_.SameAccess(old_access_, name,
                                                    choice.shape->partition->name);
           });
  }

  Classifier& classifier_;
  std::shared_ptr<const Layout> old_layout_;
  std::shared_ptr<const AccountTree> old_tree_;
  NodeAccessTable old_access_;
  bool layout_replaced_;
  bool resources_changed_;
  bool placement_changed_;  // The resources have changed, or the partitions have.
  Outdated outdated_;
  absl::flat_hash_set<const EffectiveLimits*> outdated_limits_;  // Those of outdated_.limits.
};

Classifier::Outdated Classifier::Update(std::shared_ptr<const Layout> layout,
                                        std::shared_ptr<const AccountTree> tree,
                                        std::shared_ptr<const Reservations> reservations) {
  return Updater(*this, std::move(layout), std::move(tree), std::move(reservations)).Run();
}

}  // namespace weft
