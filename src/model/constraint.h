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
  // The default test passes every node.
  bool Passes(const std::vector<std::string>& features) const;
  // The same test on many nodes at once, with one bit for each node. `having` gives the nodes that
  // have a feature, and `all` is the result of the default test.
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
  std::vector<FeatureTest> one_of;  // "[a|b]": all nodes pass the same one of these.
  std::vector<Quota> quotas;        // "a*2": at least so many nodes pass.
  std::vector<std::string> features_named;
};

absl::StatusOr<Constraint> ParseConstraint(Text text);

}  // namespace weft
