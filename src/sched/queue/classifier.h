// Finds the class of a job, and remembers the classes that are in use.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "model/reservation.h"
#include "sched/queue/job_class.h"
#include "sched/queue/node_access.h"

namespace weft {

AssociationKey AssociationKeyOf(const JobSpec& spec);

class Classifier {
 public:
  // What an edit has made invalid. The classifier has forgotten these, and the jobs that hold them
  // must be classified again.
  struct Outdated {
    std::vector<std::shared_ptr<const JobClass>> classes;
    std::vector<std::shared_ptr<const EffectiveLimits>> limits;
  };

  Classifier(std::shared_ptr<const Layout> layout, std::shared_ptr<const AccountTree> tree,
             std::shared_ptr<const Reservations> reservations);

  const Cluster& cluster() const { return layout_->cluster(); }

  // Needs the job's spec and request. `known`, which may be null, is returned if the job still
  // belongs to it.
  std::shared_ptr<const JobClass> ClassOf(const Job& job,
                                          std::shared_ptr<const JobClass> known = nullptr);
  // A partition that does not exist is treated as one without rules.
  std::shared_ptr<const EffectiveLimits> LimitsIn(const AssociationKey& submitter,
                                                  const std::string& partition);

  // Switches to an edited cluster, tree or list of reservations, and keeps every class that would
  // come out the same. A new layout must have been made with the current one as its `previous`.
  Outdated Update(std::shared_ptr<const Layout> layout, std::shared_ptr<const AccountTree> tree,
                  std::shared_ptr<const Reservations> reservations);

 private:
  class Updater;

  struct ByKey {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within one expression.
    static const ClassKey& Of(const ClassKey& key) { return key; }
    static const ClassKey& Of(const std::shared_ptr<const JobClass>& each) { return each->key; }
    bool operator()(const auto& a, const auto& b) const { return Of(a) < Of(b); }
  };
  // All that a PartitionFit depends on, besides the request and the cluster.
  struct FitKey {
    std::string partition;
    LimitDefaults limit_defaults;
    std::string lease_holder;  // The job's user, if they lease a node of the partition.
    std::optional<Uid> user;   // Set only if a node of the partition tracks users.
    std::string magnet;        // The MAGNETIC reservation to fit the request into, if any.
    // Set only if the job names several QOS, whose choices must each have a shape of their own.
    std::string qos;
    size_t license_choice = 0;  // Counts through ParsedRequest::other_licenses, from 1.
    std::string reservation;    // Set only if the job names several.
    bool is_preferred = false;  // --prefer takes the place of --constraint.

    const std::string& ReservationOf(const ResourceRequest& request) const {
      if (!magnet.empty()) return magnet;
      return reservation.empty() ? request.reservation : reservation;
    }
    auto operator<=>(const FitKey&) const = default;
  };
  struct ByValue {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    template <typename Value>
    static const Value* AddressOf(const Value& value) {
      return &value;
    }
    template <typename Value>
    static const Value* AddressOf(const std::shared_ptr<const Value>& value) {
      return value.get();
    }
    bool operator()(const auto& a, const auto& b) const {
      return AddressOf(a) != AddressOf(b) && *AddressOf(a) < *AddressOf(b);
    }
  };
  // The classes that have the same request, and what they share. Every job may have a family of its
  // own, so it holds little.
  struct Family {
    absl::btree_map<std::shared_ptr<const FitKey>, std::shared_ptr<const PartitionFit>, ByValue>
        fits;
    absl::btree_set<std::shared_ptr<const JobClass>, ByKey> classes;
  };
  // A family and its request, while a class is made for it.
  struct Subject {
    const std::shared_ptr<const ResourceRequest>& request;
    absl::StatusOr<ParsedRequest> parsed;
    Family& family;
  };

  JobClass Classify(const Subject& subject, ClassKey key);
  // `wanted` has the fields that tell the class's choices apart. Choose fills in the others.
  PartitionChoice Choose(const Subject& subject, const ClassKey& key, FitKey wanted);
  void AddChoices(const Subject& subject, const FitKey& wanted, JobClass& job_class);
  void AddPreferredAndUsual(const Subject& subject, FitKey wanted, JobClass& job_class);
  PartitionFit Fit(const Subject& subject, const FitKey& key);
  EffectiveLimits ComputeLimits(const AssociationKey& submitter,
                                const std::string& partition) const;
  static bool MayUseReservation(const Reservation& reservation, const AccountTree& tree,
                                const AssociationKey& submitter, const PartitionChoice& choice);
  std::optional<Obstacle> CheckReservation(const std::string& name, const AssociationKey& submitter,
                                           const PartitionChoice& choice) const;
  void ForgetUnused();

  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const AccountTree> tree_;
  NodeAccessTable access_;
  std::map<std::shared_ptr<const ResourceRequest>, Family, ByValue> families_;
  absl::btree_set<std::shared_ptr<const FitKey>, ByValue> fit_keys_;  // Families share them.
  // By association key and partition.
  std::map<std::pair<AssociationKey, std::string>, std::shared_ptr<const EffectiveLimits>>
      effective_limits_;
  ShapeMaker shapes_;
  mutable TresTotals totals_;  // A cache for layout_.
  size_t class_count_ = 0;
  size_t forget_at_ = 0;  // The class count at which ForgetUnused next runs.
};

}  // namespace weft
