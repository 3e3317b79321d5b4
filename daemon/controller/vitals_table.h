// The latest that each agent has said about its machine. It changes with every heartbeat and
// affects no decision, so it is kept beside the engine, and is not stored.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "model/views.h"
#include "state/state.h"

namespace weft {

// Any thread may call the methods. An empty `node` is the agent that stands in for every node.
class VitalsTable {
 public:
  void Set(const std::string& node, AgentId agent, NodeVitals vitals);
  // The node keeps all but its load and its free memory.
  void NoteGone(const std::string& node, AgentId agent);
  void AddTo(ClusterView& view) const;

 private:
  struct Entry {
    AgentId agent;  // A later connection has a higher id.
    NodeVitals vitals;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace weft
