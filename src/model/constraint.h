// Expressions over node features, as --constraint takes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"

namespace weft {

// A condition on one node. As in Slurm, & and | bind equally, from left to right.
class FeatureTest {
 public:
  // A default-constructed test passes every node.
  bool Passes(const std::vector<std::string>& features) const;
  // Applies the test to many nodes at once, with one bit for each node. `having` returns the nodes
  // that have a feature. The result is the subset of `all` that passes.
  using Bits = std::vector<uint64_t>;
  Bits Select(Bits all, absl::FunctionRef<const Bits&(const std::string&)> having) const;

 private:
  friend class ConstraintParser;

  enum class Op : uint8_t { kFeature, kAnd, kOr };
  struct Step {
    Op op;
    std::string feature;
  };
  std::vector<Step> postfix_;
};

struct Constraint {
  struct Quota {
    FeatureTest test;
    uint32_t nodes = 0;
  };

  FeatureTest every_node;
  std::vector<FeatureTest> one_of;  // "[a|b]": all of the job's nodes must pass the same test.
  std::vector<Quota> quotas;        // "a*2": at least that many of the job's nodes must pass.
  std::vector<std::string> features_named;

  // Whether it has no brackets and no counts, and so is a condition on each node by itself.
  bool IsPlain() const { return one_of.empty() && quotas.empty(); }
};

absl::StatusOr<Constraint> ParseConstraint(Text text);

}  // namespace weft
