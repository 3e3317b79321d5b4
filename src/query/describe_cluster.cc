#include "model/devices.h"
#include "policy/access.h"
#include "query/explain.h"
#include "query/queries.h"

namespace weft {
namespace {

void AddRunningJob(const Job& job, const NodeAllocation& held, NodeView& view,
                   std::vector<std::vector<uint32_t>>& devices) {
  view.completing |= job.state == JobState::kCompleting;
  view.used_cpus += job.state == JobState::kSuspended ? 0 : held.cpus.size();
  view.used_memory += held.memory;
  for (const GresAllocation& gres : held.gres) {
    if (gres.devices.empty() || gres.name == kShard) {
      if (const auto position = FindGres(view.node, gres))
        view.used_gres[*position].count += gres.count;
      continue;
    }
    gres.devices.ForEach([&](uint32_t number) {
      const std::optional<uint32_t> present = PresentNumber(view.node, held, gres.name, number);
      for (size_t i = 0; present && i < devices.size(); ++i) {
        if (view.node.gres[i].name != gres.name ||
            !std::ranges::binary_search(view.node.gres[i].devices, *present))
          continue;
        ++view.used_gres[i].count;
        devices[i].push_back(*present);
      }
    });
  }
}

NodeView DescribeNode(const QueryContext& context, NodeIndex index) {
  const Snapshot& snapshot = context.snapshot;
  const bool has_all_states = snapshot.cluster().settings.interface().has_all_node_states;
  const NodeEntry& entry = snapshot.node(index);
  NodeView view{
      .node = snapshot.cluster().nodes[index],
      .status = StatusOf(entry.record),
      .responding = !entry.record.ShouldRespond() || (entry.agent && entry.agent->HasAnswered())};
  view.address = view.node.address;
  view.port = view.node.port > 0 ? view.node.port : snapshot.cluster().settings.hosts.agent_port;
  view.last_busy = entry.jobs.empty() ? entry.idle_since : context.now;
  view.failing = has_all_states && entry.record.IsSetToFail();
  if (const std::optional<NodeCause>& down = entry.record.down)
    view.is_future = down->is_future || (has_all_states && view.node.is_future &&
                                         down->actor == NodeActor::kConfiguration);
  if (entry.agent && entry.agent->registration)
    view.unenforced = entry.agent->registration->unenforced;
  for (const Gres& gres : view.node.gres) view.used_gres.push_back({gres.name, gres.type, 0, {}});
  std::vector<std::vector<uint32_t>> devices(view.used_gres.size());
  for (const NodeJob& running : entry.jobs) {
    const Job& job = *snapshot.FindJob(running.job);
    AddRunningJob(job, job.attempt->allocation->nodes[running.slot], view, devices);
    view.has_suspended_jobs |= has_all_states && job.state == JobState::kSuspended;
  }
  for (size_t i = 0; i < devices.size(); ++i)
    view.used_gres[i].devices = IndexSet::From(std::move(devices[i]));
  view.used_cpus = std::min(view.used_cpus, view.node.cpus);  // A resumed job may share its cores.
  return view;
}

}  // namespace

ClusterHeader DescribeHeader(const QueryContext& context) {
  const Settings& settings = context.snapshot.cluster().settings;
  return {settings.cluster_name,  context.now,
          settings.tracked_tres,  settings.requeue,
          settings.step_defaults, settings.append_output,
          settings.compatibility};
}

ClusterView DescribeCluster(const QueryContext& context) {
  const Cluster& cluster = context.snapshot.cluster();
  ClusterView view{.header = DescribeHeader(context),
                   .licenses = LicenseUse(context.snapshot, context.now)};
  view.priority = cluster.settings.priority;

  for (const auto& [key, value] : cluster.shown) view.config.push_back({key, value});
  const Privacy privacy = IsOperator(context.caller) ? Privacy() : cluster.settings.privacy;
  for (NodeIndex index = 0; !privacy.nodes && index < cluster.nodes.size(); ++index) {
    NodeView& node = view.nodes.emplace_back(DescribeNode(context, index));
    const Job* owning = FindOwningJob(context.snapshot, index);
    if (owning == nullptr || (privacy.jobs && !HasSayOver(context.caller, *owning))) continue;
    node.owner = owning->spec->owner.user;
    node.owner_uid = owning->spec->owner.uid;
  }
  // A health check on a node reads that node's state before it drains or resumes it.
  const std::optional<NodeIndex> own = cluster.FindNode(context.caller.own_node);
  if (privacy.nodes && own) view.nodes.push_back(DescribeNode(context, *own));
  if (!privacy.nodes) view.switches = cluster.switches;
  for (const Partition& partition :
       privacy.partitions ? std::span<const Partition>() : cluster.partitions) {
    view.partitions.push_back({partition, IsVisible(context.caller, partition)});
    Partition& shown = view.partitions.back().partition;
    shown.preempt_mode = partition.preempt_mode.value_or(cluster.settings.preemption.mode);
    if (privacy.nodes)
      shown.nodes.assign(own && std::ranges::binary_search(partition.nodes, *own) ? 1 : 0, 0);
  }
  for (const Reservation& reservation : *context.snapshot.reservations) {
    if (!privacy.reservations || MaySee(*context.snapshot.accounts, context.caller, reservation))
      view.reservations.emplace_back(reservation).group_members.clear();
    if (privacy.nodes || !reservation.IsActive(context.now)) continue;
    for (const NodeIndex index : NodesOf(cluster, reservation)) {
      NodeView& node = view.nodes[index];
      node.in_maintenance |= reservation.maintenance;
      node.reserved |= !reservation.maintenance || cluster.settings.interface().has_all_node_states;
      if (!reservation.is_lease && !view.reservations.empty() &&
          view.reservations.back().name == reservation.name)
        node.reservation = reservation.name;
    }
  }
  if (privacy.nodes || !context.snapshot.plan || !cluster.settings.interface().marks_planned_nodes)
    return view;
  for (const auto& [job, planned] : context.snapshot.plan->starts) {
    for (const NodeIndex index : planned.Nodes()) {
      NodeView& node = view.nodes[index];
      node.planned =
          node.used_cpus < node.node.EffectiveCpus() && node.status.state == NodeState::kInService;
    }
  }
  return view;
}

}  // namespace weft
