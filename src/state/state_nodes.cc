// The part of State that keeps the nodes and their agents.
#include <numeric>

#include "model/devices.h"
#include "state/state.h"

namespace weft {

void State::SetNodeRecord(NodeIndex index, NodeRecord record) {
  NodeEntry node = live_.node(index);
  if (node.record == record) return;
  has_new_gpus_ |= node.record.gpus != record.gpus;
  batch_.changes.nodes.push_back(record);
  node.record = std::move(record);
  if (!node.agent) response_check_due_ = now_;
  scheduler_->SetUsable(index, node.Usable());
  live_.nodes.Set(index, std::move(node));
}

void State::SetNodeAgent(NodeIndex index, std::shared_ptr<const AgentLink> agent) {
  NodeEntry node = live_.node(index);
  node.agent = std::move(agent);
  node.unresponsive_since = node.fence_due = now_;
  if (!node.agent) response_check_due_ = now_;
  scheduler_->SetUsable(index, node.Usable());
  live_.nodes.Set(index, std::move(node));
}

std::vector<NodeIndex> State::NodesOf(const AgentLink& link) const {
  std::vector<NodeIndex> nodes(link.node.empty() ? cluster().nodes.size() : 0);
  std::iota(nodes.begin(), nodes.end(), 0);
  if (const auto index = live_.layout->FindNode(link.node)) nodes = {*index};
  if (!links_.contains(link.id)) return nodes;
  std::erase_if(nodes, [&](NodeIndex index) {
    return !live_.node(index).agent || live_.node(index).agent->id != link.id;
  });
  return nodes;
}

const AgentLink* State::FindLink(AgentId agent) const {
  const auto found = links_.find(agent);
  return found == links_.end() ? nullptr : found->second.get();
}

void State::SetLink(const std::shared_ptr<const AgentLink>& link) {
  for (const NodeIndex index : NodesOf(*link)) SetNodeAgent(index, link);
  if (link->node.empty() &&
      (!links_.contains(link->id) || (stand_in_ && stand_in_->id == link->id)))
    stand_in_ = link;
  links_[link->id] = link;
}

void State::DropLink(AgentId agent) {
  const auto link = links_.find(agent);
  if (link == links_.end()) return;
  for (const NodeIndex index : NodesOf(*link->second)) SetNodeAgent(index, nullptr);
  if (stand_in_ && stand_in_->id == agent) stand_in_ = nullptr;
  links_.erase(link);
}

AgentId State::AgentOf(const Job& job, Slot slot) const {
  const auto index = live_.layout->FindNode(job.attempt->allocation->nodes[slot].node);
  const std::shared_ptr<const AgentLink>& agent = index ? live_.node(*index).agent : stand_in_;
  return agent ? agent->id : AgentId();
}

void State::RequestFence(NodeIndex index, Time again_at) {
  NodeEntry node = live_.node(index);
  batch_.fences.push_back({node.record.name, node.unresponsive_since});
  node.fence_due = again_at;
  live_.nodes.Set(index, std::move(node));
}

void State::AdoptDetectedGpus(Cluster& cluster) const {
  for (Node& node : cluster.nodes) {
    const auto index = node.detects_gpus ? live_.cluster().FindNode(node.name) : std::nullopt;
    if (index) AdoptGpus(live_.node(*index).record.gpus, node);
  }
}

}  // namespace weft
