#include "daemon/controller/vitals_table.h"

#include "base/text.h"

namespace weft {

void VitalsTable::Set(const std::string& node, AgentId agent, NodeVitals vitals) {
  constexpr size_t kLongestText = 256;
  for (std::string* text : {&vitals.architecture, &vitals.operating_system, &vitals.agent_version})
    *text = Printable(Text(*text).substr(0, kLongestText));
  const std::scoped_lock lock(mutex_);
  if (Entry& entry = entries_[node]; entry.agent <= agent) entry = {agent, std::move(vitals)};
}

void VitalsTable::NoteGone(const std::string& node, AgentId agent) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(node);
  if (found == entries_.end() || found->second.agent != agent) return;
  found->second.vitals.load.reset();
  found->second.vitals.free_memory.reset();
}

void VitalsTable::AddTo(ClusterView& view) const {
  const std::scoped_lock lock(mutex_);
  const auto stand_in = entries_.find("");
  for (NodeView& node : view.nodes) {
    auto found = entries_.find(node.node.name);
    if (found == entries_.end() && node.status.power == PowerState::kOn) found = stand_in;
    if (found != entries_.end()) node.vitals = found->second.vitals;
  }
}

}  // namespace weft
