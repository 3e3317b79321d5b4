// Compares two configurations by those of their parts that job classes are computed from.
#pragma once

#include "model/cluster.h"

namespace weft {

// Whether a job class of one configuration can be valid in the other. That takes the same node
// names and switches, since classes hold node indexes, and the same value for each setting that
// goes into every class.
bool CanShareClasses(const Cluster& a, const Cluster& b);

// Whether two nodes offer the same to jobs. Their state and address are not compared.
bool SameResources(const Node& a, const Node& b);

// A copy of the partition with only the fields that decide whether and where a request fits. The
// other fields are read at submission or go into a job's effective limits.
Partition PlacementRulesOf(const Partition& partition);
bool SamePlacementRules(const Partition& a, const Partition& b);

}  // namespace weft
