// Nodes, partitions, reservations, licences and controllers as JSON.
#pragma once

#include <vector>

#include "cli/json/schema.h"
#include "model/views.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

struct JsonNode {
  const ClusterView* cluster;
  NodeIndex index;

  const NodeView& view() const { return cluster->nodes[index]; }
  const Node& node() const { return view().node; }
  static const JsonSchema& Schema();
};

struct JsonPartition {
  const ClusterView* cluster;
  const Partition* partition;
  static const JsonSchema& Schema();
};

// A row of sinfo: nodes of one partition that are alike.
struct JsonNodeGroup {
  JsonPartition partition;
  std::vector<const NodeView*> nodes;  // Never empty.

  const NodeView& first() const { return *nodes.front(); }
  static const JsonSchema& Schema();
};

struct JsonReservation {
  const ClusterView* cluster;
  const Reservation* reservation;
  static const JsonSchema& Schema();
};

struct JsonLicense {
  const LicenseView* license;
  static const JsonSchema& Schema();
};

struct JsonPing {
  const v1::Controllers* controllers;
  int index;

  const v1::ControllerStatus& status() const { return controllers->all(index); }
  static const JsonSchema& Schema();
};

std::vector<JsonPing> JsonPingsOf(const v1::Controllers& controllers);

// The same, as Slurm's accounting database would answer.
struct JsonDatabasePing {
  JsonPing of;
  static const JsonSchema& Schema();
};

struct JsonStatistics {
  const v1::Statistics* all;
  static const JsonSchema& Schema();
};

}  // namespace weft
