// Finds the class of a job, and remembers those that are in use.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/btree_set.h"
#include "model/reservation.h"
#include "sched/queue/job_class.h"

namespace weft {

AssociationKey AssociationKeyOf(const JobSpec& spec);

class Classifier {
 public:
  Classifier(std::shared_ptr<const Layout> layout, std::shared_ptr<const AccountTree> tree,
             std::shared_ptr<const Reservations> reservations);

  // Needs the job's spec and request. `known`, which may be null, is returned if it still suits.
  std::shared_ptr<const JobClass> ClassOf(const Job& job,
                                          std::shared_ptr<const JobClass> known = nullptr);
  // A partition that does not exist is taken as one without rules.
  std::shared_ptr<const EffectiveLimits> LimitsIn(const AssociationKey& submitter,
                                                  const std::string& partition);

  // Takes a tree that only has more associations of this user. False if it had met the user before.
  bool Extend(std::shared_ptr<const AccountTree> tree, Uid user);

 private:
  struct ByKey {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within one expression.
    static const ClassKey& Of(const ClassKey& key) { return key; }
    static const ClassKey& Of(const std::shared_ptr<const JobClass>& each) { return each->key; }
    bool operator()(const auto& a, const auto& b) const { return Of(a) < Of(b); }
  };
  struct Family {
    std::shared_ptr<const ResourceRequest> request;
    absl::StatusOr<ParsedRequest> parsed;
    // By partition, terms, and the user if they hold a lease.
    std::map<std::tuple<std::string, LimitDefaults, std::string>,
             std::shared_ptr<const PartitionFit>>
        fits;
    absl::btree_set<std::shared_ptr<const JobClass>, ByKey> classes;
  };

  JobClass Classify(Family& family, ClassKey key);
  PartitionChoice Choose(Family& family, const ClassKey& key, const std::string& partition);
  PartitionFit Fit(const Family& family, const std::string& partition,
                   const LimitDefaults& limit_defaults, const std::string& lessee);
  std::optional<Obstacle> CheckReservation(const ResourceRequest& request,
                                           const AssociationKey& submitter,
                                           const PartitionChoice& choice) const;
  void Sweep();

  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const AccountTree> tree_;
  std::shared_ptr<const Reservations> reservations_;
  std::map<ResourceRequest, Family> families_;
  std::map<std::pair<AssociationKey, std::string>, std::shared_ptr<const EffectiveLimits>>
      effective_limits_;
  // For each reservation, since a search for its nodes by name would cost every class much.
  std::vector<std::vector<NodeIndex>> reserved_nodes_;
  std::vector<int64_t> reserved_cpus_;
  ShapeMaker shapes_;
  size_t classes_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace weft
