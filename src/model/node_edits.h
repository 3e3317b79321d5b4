// Changes that scontrol has made to the nodes of the configuration.
#pragma once

#include <string>
#include <vector>

#include "model/requests.h"

namespace weft {

// A key that only an edit has. It applies after all the others.
inline constexpr Text kActiveFeaturesKey = "ActiveFeatures";

// A request to create or delete nodes, or to change such values as their features or weight.
struct NodeEdit {
  EditKind kind = EditKind::kUpdate;
  std::string nodes;
  std::vector<Setting> settings;
};

struct EditedNode {
  std::string name;
  bool created = false;           // No file has the node, and `settings` are its whole line.
  std::vector<Setting> settings;  // Each key once.
};

struct NodeEdits {
  std::vector<EditedNode> nodes;  // Sorted by name.
  // Those that sacctmgr or `weft import` has added. Like created nodes, they outlast a
  // reconfiguration.
  std::vector<ResourceCount> licenses;
  // SuspendExcNodes, SuspendExcParts and SuspendExcStates, each at most once.
  std::vector<Setting> suspend_exclusions;

  bool IsEmpty() const { return nodes.empty() && licenses.empty() && suspend_exclusions.empty(); }
};

}  // namespace weft
