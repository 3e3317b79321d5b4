#include "sched/placement/cluster_comparison.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

// The structured bindings in this file name every member. A new member therefore fails the build
// until its author has decided whether job classes depend on it.

auto ClassInputs(const PrioritySettings& settings) {
  const auto& [multifactor, weights, billing, max_age, half_life, period, reset, favor_small,
               size_relative_to_time, accrue_always, raw_association, raw_partition, raw_qos,
               raw_tres, predictive, predictive_patience] = settings;
  return std::tie(multifactor, weights, billing, favor_small, size_relative_to_time, accrue_always,
                  raw_partition, raw_tres, predictive);
}

// `Defaults` is JobDefaults, const or not.
template <typename Defaults>
auto DefaultsFields(Defaults& defaults) {
  auto& [memory, max_memory, memory_per_gpu, cpus_per_gpu] = defaults;
  return std::tie(memory, max_memory, memory_per_gpu, cpus_per_gpu);
}

// Leaves out the settings that reach a class only through its effective limits or its parsed
// request, since the classifier compares those one by one.
auto ClassInputs(const Settings& settings) {
  const auto& [cluster_name, compatibility, lua, first_job_id, max_array_size, max_job_count,
               kill_wait, min_job_age, over_time_limit, granularity, memory_policy,
               one_task_per_core, least_loaded, enforce_limits, backfill, reservation_depth,
               reserves_whole_nodes, kill_invalid_dependents, requeue, inactive_limit,
               max_step_count, mail_program, mail_domain, step_defaults, append_output,
               no_root_jobs, defaults, gres_types, tracked_tres, licenses, propagated_limits,
               withheld_limits, enforce, privacy, priority, preemption, hooks, node_rules, hosts,
               power, retention, max_node_count, requeue_exit, requeue_exit_hold, topology,
               reservation_overrun, limit_patience, zone, cron, tokens, resume, fault_history,
               packs_gpus, max_switch_wait, step_ports] = settings;
  return std::tuple_cat(
      std::tie(compatibility, granularity, memory_policy, one_task_per_core, least_loaded,
               node_rules.scratch.gres, node_rules.scratch.default_size, fault_history),
      DefaultsFields(defaults), ClassInputs(priority));
}

auto ClassInputs(const Gres& gres) {
  const auto& [name, type, count, devices, gpu_variables] = gres;
  return std::tie(name, type, count, devices);
}

// The caller compares `gres`.
auto ClassInputs(const Node& node) {
  const auto& [name, cpus, sockets, cores_per_socket, threads_per_core, memory, reserved_memory,
               tmp_disk, weight, features, gres, state, reason, devices, detects_gpus, address,
               port, is_cloud, is_dynamic, system_cpus, is_future, available_features, host_name,
               cpu_binding] = node;
  return std::tie(cpus, sockets, cores_per_socket, threads_per_core, memory, reserved_memory,
                  tmp_disk, weight, features, devices, system_cpus);
}

// `AnyPartition` is Partition, const or not. Placement sees only the fields that are listed here.
template <typename AnyPartition>
auto PlacementFields(AnyPartition& partition) {
  return std::tuple_cat(
      std::tie(partition.name, partition.nodes, partition.state, partition.exclusive,
               partition.default_time, partition.max_time, partition.min_nodes, partition.max_nodes,
               partition.max_cpus_per_node, partition.max_cpus_per_socket, partition.required_gres,
               partition.denied_gres, partition.jobs_per_core, partition.forces_sharing,
               partition.billing_weights, partition.exclusive_user, partition.least_loaded,
               partition.topology, partition.exclusive_leaves),
      DefaultsFields(partition.defaults));
}

}  // namespace

bool HaveSameClassSettings(const Cluster& a, const Cluster& b) {
  return ClassInputs(a.settings) == ClassInputs(b.settings);
}

bool HaveSameIndexes(const Cluster& a, const Cluster& b) {
  const auto same_switch = [](const Switch& x, const Switch& y) {
    return x.level == y.level && x.nodes == y.nodes && x.topology == y.topology &&
           x.block_size == y.block_size;
  };
  return std::ranges::equal(a.settings.licenses, b.settings.licenses, {}, &ResourceCount::name,
                            &ResourceCount::name) &&
         std::ranges::equal(a.nodes, b.nodes, {}, &Node::name, &Node::name) &&
         std::ranges::equal(a.switches, b.switches, same_switch) &&
         a.default_topology == b.default_topology;
}

bool SameResources(const Node& a, const Node& b) {
  return ClassInputs(a) == ClassInputs(b) &&
         std::ranges::equal(a.gres, b.gres, [](const Gres& x, const Gres& y) {
           return ClassInputs(x) == ClassInputs(y);
         });
}

Partition PlacementRulesOf(const Partition& partition) {
  Partition rules;
  PlacementFields(rules) = PlacementFields(partition);
  return rules;
}

bool SamePlacementRules(const Partition& a, const Partition& b) {
  return PlacementFields(a) == PlacementFields(b);
}

}  // namespace weft
