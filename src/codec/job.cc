#include "codec/job.h"

namespace weft {

WEFT_DEFINE_CODEC(MemoryRequest, basis, size);
WEFT_DEFINE_CODEC(ResourceCount, name, type, count);
WEFT_DEFINE_CODEC(ResourceRequest, partitions, time_limit, time_limit_by_admin, min_nodes,
                  max_nodes, tasks, tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu,
                  cpus_per_task, cpus_per_gpu, min_cpus_per_node, sockets_per_node,
                  cores_per_socket, threads_per_core, memory, tmp_disk, gres, gpus, gpus_per_node,
                  gpus_per_socket, gpus_per_task, licenses, constraint, prefer, required_nodes,
                  excluded_nodes, exclusive, overcommit, contiguous, spread, use_min_nodes,
                  shares_cores, reservation, gres_binding, reservation_is_magnetic, least_time,
                  node_counts, exclusive_user, auto_resume, segment, switches, switch_wait,
                  switch_wait_is_over, vacate_time, exclusive_leaves, tres_per_task,
                  batch_features);
WEFT_DEFINE_CODEC(Footprint, nodes, cpus, tasks, memory, total_memory, gres, billing,
                  nodes_for_cpus);
WEFT_DEFINE_CODEC(GresAllocation, name, type, count, devices, gpu_variables);
WEFT_DEFINE_CODEC(NodeAllocation, node, tasks, usable_cpus, cpus, memory, gres, shared, devices);
WEFT_DEFINE_CODEC(Allocation, partition, nodes, licenses, billing);
WEFT_DEFINE_CODEC(JobRef, id, tasks, het_offset);
WEFT_DEFINE_CODEC(Dependency, type, target, delay, verdict, saw_failure, not_before);
WEFT_DEFINE_CODEC(Dependencies, terms, any);
WEFT_DEFINE_CODEC(Owner, uid, gid, user, group);
WEFT_DEFINE_CODEC(WarningSignal, number, lead, to_batch_shell, on_preemption);
WEFT_DEFINE_CODEC(ArrayBounds, count, min, max, step);
WEFT_DEFINE_CODEC(JobSpec, name, account, qos, wckey, comment, command, arguments, work_dir,
                  submit_dir, submit_host, input, output, error, mail_user, mail_type,
                  warning_signal, deadline, append_output, requeue, kill_on_invalid_dependency,
                  warnings, owner, array, interactive, attended, retry_memory, retry_time,
                  gpu_binding, memory_binding, retries, script_changes, notice, admin_comment,
                  imported, requested_qos, extra, site_factor, survives_node_failure, het,
                  ends_step_on_oom, submit_line, cron, container, stall_timeout, stall_file,
                  requested_reservations, reboots_nodes, ports, association_id, qos_id,
                  system_comment, derived_status, takes_nothing, default_cpu_binding);
WEFT_DEFINE_CODEC(TaskFailure, unix_millis, node, task, exit_code, signal);
WEFT_DEFINE_CODEC(StepResult, exit_code, signal, stopped, out_of_memory, lost, launch_error,
                  end_time, peak_memory_bytes, user_cpu_micros, system_cpu_micros, timed_out, node,
                  fault, at_own_limit, job_peak_memory_bytes, gpus, tasks, stalled, lease_lapsed,
                  first_failure, oom_node);
WEFT_DEFINE_CODEC(StepNode, (slot, position), ranks, cpus, gpus, memory, host, gres);
WEFT_DEFINE_CODEC(ResourceLimit, name, soft);
WEFT_DEFINE_CODEC(Environment, variables, from_login, umask, limits, propagated_limits);
WEFT_DEFINE_CODEC(Payload, script, environment);
WEFT_DEFINE_CODEC(TresValue, name, value);
WEFT_DEFINE_CODEC(Hook, programs, timeout, arguments);
WEFT_DEFINE_CODEC(Device, gres, number, files, uuid, cores, listed, links);
WEFT_DEFINE_CODEC(Retry, factor, most);
WEFT_DEFINE_CODEC(TaskValue, value, node, task);
WEFT_DEFINE_CODEC(TaskFigure, most, least, total);
WEFT_DEFINE_CODEC(HetPlace, leader, offset, size);
WEFT_DEFINE_CODEC(ContainerMount, source, target, read_only);
WEFT_DEFINE_CODEC(Container, image, bundle, name, mounts, work_dir, variables, mounts_home,
                  remaps_root, is_writable, runs_entrypoint);
WEFT_DEFINE_CODEC(CronEntry, job, first_line, last_line);
WEFT_DEFINE_CODEC(Crontab, user, text, entries);
WEFT_DEFINE_CODEC(Departure, slot, time, give_up_at, replaced_at);
WEFT_DEFINE_CODEC(Interruption, time, node, cause, steps, attempt, resumed_at);
WEFT_DEFINE_CODEC(Recovery, interruptions, count, time_lost, resumes, stalls, last_allocation,
                  time_left, give_up_at);
WEFT_DEFINE_CODEC(GpuUse, node, number, samples, percent_sum, peak_memory_bytes,
                  total_memory_bytes);
WEFT_DEFINE_CODEC(JobEvent, cursor, time, id, array_id, array_tasks, state, attempt, uid, user,
                  account, name, nodes, exit_code, signal, cause);
WEFT_DEFINE_CODEC(JobEvents, events, cursor);

void Wire<StepId>::Encode(const StepId& from, Message& to) {
  WEFT_ENCODE_FIELDS((kind, number), job, attempt);
  to.set_step(StepCode(from));
}
void Wire<StepId>::Decode(const Message& from, StepId& to) {
  to = StepIdFromCode(JobId(from.job()), from.attempt(), from.step());
}

}  // namespace weft
