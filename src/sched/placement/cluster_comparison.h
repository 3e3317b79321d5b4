// Compares two configurations by those of their parts that job classes are computed from.
#pragma once

#include "model/cluster.h"

namespace weft {

// A job class of one configuration can be valid in the other only if both of these hold. The first
// compares the settings that go into every class. The second compares the names of the nodes and
// licences, and the switches, since classes hold their indexes.
bool HaveSameClassSettings(const Cluster& a, const Cluster& b);
bool HaveSameIndexes(const Cluster& a, const Cluster& b);

// Whether two nodes offer the same to jobs. Their state and address are not compared.
bool SameResources(const Node& a, const Node& b);

// A copy of the partition with only the fields that decide whether and where a request fits. The
// other fields are read at submission or go into a job's effective limits.
Partition PlacementRulesOf(const Partition& partition);
bool SamePlacementRules(const Partition& a, const Partition& b);

}  // namespace weft
