#include "codec/cluster.h"

namespace weft {

WEFT_DEFINE_CODEC(Gres, name, type, count, devices, gpu_variables);
WEFT_DEFINE_PARTIAL_CODEC(Node, (state, reason, address, port, is_future), name, cpus, sockets,
                          cores_per_socket, threads_per_core, memory, reserved_memory, tmp_disk,
                          weight, features, gres, devices, detects_gpus, is_cloud, is_dynamic,
                          system_cpus, available_features, host_name, cpu_binding);
WEFT_DEFINE_CODEC(NodeStatus, name, (state, mark), reason, (set_by, marked_by),
                  (set_by_uid, marked_by_uid), (set_at, marked_at), boot_id, gpus, power,
                  power_down_requested, reboot_requested, reboot_issued, next_state, resume_at,
                  comment, extra, instance_id, instance_type);
WEFT_DEFINE_CODEC(NodeVitals, load, free_memory, architecture, operating_system, boot_time,
                  agent_start_time, agent_version, agent_pid, sockets, cores, threads, memory);
WEFT_DEFINE_CODEC(NodeView, node, status, responding, completing, used_cpus, used_memory, used_gres,
                  unenforced, reserved, in_maintenance, owner, owner_uid, address, vitals, planned,
                  reservation, last_busy, failing, has_suspended_jobs, is_future, port);
WEFT_DEFINE_CODEC(JobDefaults, memory, max_memory, memory_per_gpu, cpus_per_gpu);
WEFT_DEFINE_PARTIAL_CODEC(Partition, (power, shown), name, nodes, state, is_default, hidden,
                          exclusive, root_only, no_root_jobs, default_time, max_time, min_nodes,
                          max_nodes, max_cpus_per_node, priority_tier, defaults, allow_groups,
                          allow_accounts, deny_accounts, allow_qos, deny_qos, qos,
                          requires_reservation, required_gres, denied_gres, max_cpus_per_socket,
                          jobs_per_core, forces_sharing, priority_factor, billing_text,
                          billing_weights, preempt_mode, grace_time, exclusive_user, least_loaded,
                          submit_hosts, alternate, topology, over_time_limit, node_sets,
                          exclusive_leaves, cpu_binding);
WEFT_DEFINE_CODEC(PartitionView, partition, visible);
WEFT_DEFINE_CODEC(LicenseView, name, total, used, reserved);
WEFT_DEFINE_CODEC(Setting, key, value);
WEFT_DEFINE_CODEC(StepDefaults, mpi, kill_on_bad_exit, wait, interactive_step, interactive_options,
                  prolog, epilog, tree_width);
WEFT_DEFINE_CODEC(ClusterHeader, name, now, tracked_tres, requeue, step_defaults, append_output,
                  compatibility);
WEFT_DEFINE_CODEC(ClusterView, header, controller_host, nodes, partitions, licenses, config,
                  reservations, priority, switches);
WEFT_DEFINE_CODEC(PartitionEdit, kind, name, settings);
WEFT_DEFINE_CODEC(NodeEdit, kind, nodes, settings);
WEFT_DEFINE_CODEC(Trigger, id, event, nodes, job, offset, program, permanent, uid, user, matched,
                  due, argument);
WEFT_DEFINE_CODEC(Triggers, last_id, all);
WEFT_DEFINE_CODEC(TriggerFilter, id, job, user);
WEFT_DEFINE_CODEC(PriorityParts, age, association, fair_share, size, partition, qos, tres);
WEFT_DEFINE_PARTIAL_CODEC(PrioritySettings,
                          (max_age, half_life, period, reset, favor_small, size_relative_to_time,
                           accrue_always, raw_association, raw_partition, raw_qos, raw_tres,
                           predictive, predictive_patience),
                          multifactor, weights, billing);
WEFT_DEFINE_CODEC(Switch, name, level, nodes, topology, block_size);
WEFT_DEFINE_CODEC(ReservedNode, name, socket_cpus, gres);
WEFT_DEFINE_CODEC(Reservation, name, start, end, recurrence, nodes, partition, features, users,
                  groups, accounts, maintenance, overlaps, ignores_jobs, named_nodes, is_lease,
                  comment, licenses, magnetic, flex, any_nodes, replaces_down, static_nodes,
                  partition_nodes, purge_after, frees_jobs, users_may_delete, float_lead,
                  end_floats, replaces_busy, max_start_delay, group_members);
WEFT_DEFINE_CODEC(SourceFile, path, text);
WEFT_DEFINE_CODEC(SourceRead, pattern, files);
WEFT_DEFINE_CODEC(ConfigText, reads);
WEFT_DEFINE_CODEC(DetectedGpu, name, uuid, files, cores, links);
WEFT_DEFINE_CODEC(HostRecord, name, enrolment, changed_at, sequence, token);
WEFT_DEFINE_CODEC(ReusableToken, name, id, hosts, made_at, expires, revoked_at, sequence);
WEFT_DEFINE_CODEC(Hosts, records, tokens);

}  // namespace weft
