// The columns that sinfo can show.
#pragma once

#include <span>
#include <vector>

#include "cli/format/table.h"
#include "model/views.h"

namespace weft {

// Nodes that share a row.
struct NodeGroup {
  const ClusterView* cluster;
  size_t partition_index;
  std::vector<const NodeView*> nodes;  // Empty only for a partition without any.

  const Partition& partition() const { return cluster->partitions[partition_index].partition; }
};

// What a column means for which nodes may share a row.
enum class Merging : uint8_t {
  kSame,     // They must agree in it.
  kSimilar,  // They may differ, unless --exact is given; it then shows the least, and a '+'.
  kSum,
};

struct NodeField {
  FieldName name;
  Merging merging;
  bool of_partition;  // It has a value even without nodes.
  Cell (*get)(const NodeGroup&);
};

std::span<const NodeField> NodeFields();

}  // namespace weft
