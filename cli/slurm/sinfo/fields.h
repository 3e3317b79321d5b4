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
  std::vector<const NodeView*> nodes;  // Empty only for a partition without nodes.

  const Partition& partition() const { return cluster->partitions[partition_index].partition; }
};

// How a column decides which nodes may share a row.
enum class Merging : uint8_t {
  kSame,  // The nodes must have the same value.
  // The nodes may differ, unless --exact is given. The column then shows the least value and a '+'.
  kSimilar,
  kSum,
};

struct NodeField {
  FieldName name;
  Merging merging;
  bool of_partition;  // The column has a value even for a partition without nodes.
  Cell (*get)(const NodeGroup&);
};

std::span<const NodeField> NodeFields();

}  // namespace weft
