#include "codec/cluster.h"

namespace weft {

WEFT_DEFINE_CODEC(Gres, name, type, count, devices);
WEFT_DEFINE_CODEC(Node, name, cpus, sockets, cores_per_socket, threads_per_core, memory,
                  reserved_memory, tmp_disk, weight, features, gres);
WEFT_DEFINE_CODEC(NodeStatus, name, mark, reason, marked_by, marked_by_uid, marked_at, boot_id);
WEFT_DEFINE_CODEC(NodeView, node, status, responding, completing, used_cpus, used_memory, used_gres,
                  unenforced);
WEFT_DEFINE_CODEC(JobDefaults, memory, max_memory, memory_per_gpu, cpus_per_gpu);
WEFT_DEFINE_CODEC(Partition, name, nodes, state, is_default, hidden, exclusive, root_only,
                  no_root_jobs, default_time, max_time, min_nodes, max_nodes, max_cpus_per_node,
                  priority_tier, defaults, allow_groups);
WEFT_DEFINE_CODEC(PartitionView, partition, visible);
WEFT_DEFINE_CODEC(LicenseView, name, total, used);
WEFT_DEFINE_CODEC(Setting, key, value);
WEFT_DEFINE_CODEC(StepDefaults, mpi, kill_on_bad_exit, wait, interactive_step, interactive_options);
WEFT_DEFINE_CODEC(ClusterHeader, name, now, tracked_tres, requeue, step_defaults, append_output);
WEFT_DEFINE_CODEC(ClusterView, header, controller_host, nodes, partitions, licenses, config);
WEFT_DEFINE_CODEC(PartitionEdit, kind, name, settings);
WEFT_DEFINE_CODEC(Association, account, user, parent, description, organization, shares,
                  is_default);
WEFT_DEFINE_CODEC(Accounts, associations);
WEFT_DEFINE_CODEC(AccountEdit, remove, associations);

}  // namespace weft
