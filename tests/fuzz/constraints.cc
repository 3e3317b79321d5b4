// Expressions of --constraint.
#include "model/constraint.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  const absl::StatusOr<Constraint> constraint = ParseConstraint(input);
  if (!constraint.ok()) return;
  // There is no negation, so a node with every feature passes every test.
  const std::vector<std::string>& all = constraint->features_named;
  Require(constraint->every_node.Passes(all));
  for (const FeatureTest& test : constraint->one_of) Require(test.Passes(all));
  for (const Constraint::Quota& quota : constraint->quotas) Require(quota.test.Passes(all));
}

}  // namespace weft
