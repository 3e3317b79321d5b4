#include "core/admin/reconfigure.h"

#include <map>

#include "base/text.h"
#include "config/partition_lines.h"
#include "core/admin/triggers.h"
#include "core/nodes/agents.h"
#include "core/nodes/node_control.h"
#include "policy/access.h"
#include "query/config_change.h"

namespace weft {

absl::Status Reconfigure(State& state, const Caller& caller, Cluster cluster, Edits edits) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reconfigure the cluster"));
  std::vector<PartitionEdit> kept =
      edits == Edits::kKeep ? *state.live().partition_edits : std::vector<PartitionEdit>();
  ReplayEdits(kept, cluster);
  state.nodes().AdoptDetectedGpus(cluster);
  WEFT_ASSIGN_OR_RETURN(ConfigChange change,
                        WithContext("The configuration is unchanged",
                                    PlanChange(state.live(), state.jobs().index(), cluster)));
  state.CloseUsagePeriod();
  const std::shared_ptr<const Layout> before = state.live().layout;
  state.SetCluster(std::move(cluster), std::move(kept), std::move(change.stored),
                   std::move(change.tree));
  ApplyConfiguredStates(
      state, [&before](const Node& node) { return HasNewState(before->cluster(), node); });
  for (const auto links = state.nodes().links(); const auto& [agent, link] : links) {
    // If a login host has become a compute node, its agent must connect again.
    if (const auto index = state.cluster().FindNode(link->node);
        index && !state.live().node(*index).agent)
      state.batch().Dismiss(agent);
    SendSetup(state, *link);
  }
  NoteReconfiguration(state);
  return absl::OkStatus();
}

absl::Status EditNodes(State& state, const Caller& caller, Cluster cluster) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  std::vector<PartitionEdit> edits = *state.live().partition_edits;
  if (const std::vector<std::string> lost = ReplayEdits(edits, cluster); !lost.empty())
    return Refused("Requested nodes are busy: a change to a partition would be ", lost.front());
  state.nodes().AdoptDetectedGpus(cluster);
  WEFT_RETURN_IF_ERROR(WithContext("Requested nodes are busy",
                                   CheckNoneStranded(state.live(), state.jobs().index(), cluster)));
  const std::shared_ptr<const Layout> before = state.live().layout;
  state.SetCluster(std::move(cluster), std::move(edits), *state.live().stored_accounts,
                   state.live().accounts);
  ApplyConfiguredStates(state,
                        [&before](const Node& node) { return !before->FindNode(node.name); });
  // The agent of a node that has come or gone must connect again. Any other learns of new devices.
  for (const auto& [agent, link] : state.nodes().links()) {
    const std::optional<NodeIndex> was = before->FindNode(link->node);
    const std::optional<NodeIndex> is = state.live().layout->FindNode(link->node);
    if (was.has_value() != is.has_value()) {
      state.batch().Dismiss(agent);
    } else if (was && is &&
               before->cluster().nodes[*was].devices != state.cluster().nodes[*is].devices) {
      SendSetup(state, *link);
    }
  }
  return absl::OkStatus();
}

void TakeDetectedGpus(State& state) {
  Cluster cluster = state.cluster();
  state.nodes().AdoptDetectedGpus(cluster);
  state.SetCluster(std::move(cluster), *state.live().partition_edits, *state.live().stored_accounts,
                   state.live().accounts);
}

absl::Status EditPartition(State& state, const Caller& caller, const PartitionEdit& edit) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a partition"));
  if (edit.kind > EditKind::kDelete) return Invalid("Invalid request: unknown kind of edit");
  Cluster cluster = state.cluster();
  WEFT_RETURN_IF_ERROR(ApplyPartitionEdit(edit, cluster));
  WEFT_RETURN_IF_ERROR(WithContext("Partition is in use",
                                   CheckNoneStranded(state.live(), state.jobs().index(), cluster)));
  const Partition* before = state.cluster().FindPartition(edit.name);
  const Partition* after = cluster.FindPartition(edit.name);
  if (after != nullptr && !after->qos.empty() && (before == nullptr || before->qos != after->qos) &&
      state.live().accounts->FindQos(after->qos) == kNoHolder)
    return Invalid("Invalid qos specification: there is no QOS ", Quoted(after->qos));
  std::vector<PartitionEdit> edits = *state.live().partition_edits;
  // An update that sets the same keys again replaces the earlier one, so the list stays short.
  std::erase_if(edits, [&edit](const PartitionEdit& earlier) {
    return edit.kind == EditKind::kUpdate && earlier.kind == edit.kind &&
           earlier.name == edit.name &&
           std::ranges::equal(earlier.settings, edit.settings, {}, &Setting::key, &Setting::key);
  });
  edits.push_back(edit);
  state.SetCluster(std::move(cluster), std::move(edits), *state.live().stored_accounts,
                   state.live().accounts);
  return absl::OkStatus();
}

std::vector<std::string> ReplayEdits(std::vector<PartitionEdit>& edits, Cluster& cluster) {
  std::vector<std::string> warnings;
  for (PartitionEdit& edit : std::exchange(edits, {})) {
    if (const absl::Status status = ApplyPartitionEdit(edit, cluster); status.ok()) {
      edits.push_back(std::move(edit));
    } else {
      warnings.push_back(
          absl::StrCat("no longer in force: ", Describe(edit), ": ", status.message()));
    }
  }
  return warnings;
}

}  // namespace weft
