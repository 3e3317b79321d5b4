#include "codec/agent.h"

#include "codec/protocol1.h"

namespace weft {

WEFT_DEFINE_CODEC(Hello, node, boot_id, steps, awaits_setup, protocol, can_witness);
WEFT_DEFINE_CODEC(Report, step_id, result, remedy);
WEFT_DEFINE_CODEC(LaunchedJob, id, array_id, array_task, attempt, spec, request, memory, time_limit,
                  start_time, lease, compatibility);
WEFT_DEFINE_CODEC(AllocationSummary, partition, node_list, nodes, tasks, cpus_per_node,
                  tasks_per_node);
WEFT_DEFINE_CODEC(RankPattern, hosts, first_ranks, shift);
WEFT_DEFINE_CODEC(LaunchedComponent, job, allocation);
WEFT_DEFINE_CODEC(StepSummary, label, cpus_per_task, ids_per_task, gpus_per_task, time_limit,
                  node_list, nodes, tasks, tasks_per_node, host_list, ranks, restart_count,
                  gpu_mix);
WEFT_DEFINE_CODEC(StepPart, node_id, ranks, cpus, gpus, memory, gres);
WEFT_DEFINE_CODEC(LaunchNode, slot, configured_cpus, held, part);
WEFT_DEFINE_CODEC(BatchFiles, input, output, error);
WEFT_DEFINE_PARTIAL_CODEC(Launch, (for_protocol1), job, nodes, allocation, files, step, own_host,
                          extern_has_shepherd, scratch_size, cluster, append_output,
                          propagated_limits, withheld_limits, task_prolog, task_epilog, components,
                          resume_lease, witnesses);
WEFT_DEFINE_CODEC(OwnerEntry, name, home, shell, groups, may_lack_groups);
WEFT_DEFINE_CODEC(ScratchRules, directory, mount, gres, default_size);
WEFT_DEFINE_CODEC(NiceRule, time_limit, nice);
WEFT_DEFINE_CODEC(IdleGpuRule, percent, warn_after, cancel_after);
WEFT_DEFINE_CODEC(NodeRules, scratch, private_shm, max_processes, swap_percent, nice,
                  unkillable_timeout, gpu_sample_interval, idle_gpu, unkillable_program,
                  container_runtime, watches_gpus, watches_infiniband, ignored_xids);
WEFT_DEFINE_CODEC(NodeSetup, rules, node, device_files, config, heartbeat, port);
WEFT_DEFINE_PARTIAL_CODEC(Registration, (unasked), gpus, faults, unenforced);
WEFT_DEFINE_CODEC(Witness, node, address, port);
WEFT_DEFINE_CODEC(IdleAlert, step_id, idleness);
WEFT_DEFINE_CODEC(HardwareFault, id, kind, evidence, gpus, stops_work);

void Wire<HookLaunch>::Encode(const HookLaunch& from, Message& to) {
  WEFT_ENCODE_FIELDS((), hook, node, variables, (job_variables, variables));
}

void Wire<HookLaunch>::Decode(const Message& from, HookLaunch& to) {
  WEFT_DECODE_FIELDS((job_variables), hook, node, variables);
}

void Wire<Order>::Encode(const Order& from, Message& to) {
  WEFT_ENCODE_FIELDS((launch), kind, step_id, epoch, signal, scope, kill_wait, cause, payload, hook,
                     setup, stamp, owner, time_limit);
  if (!from.launch) return;
  if (from.launch->for_protocol1) {
    *to.mutable_protocol1_launch() = EncodeProtocol1Launch(*from.launch, from.step_id.kind);
  } else {
    codec::Put(from.launch, *to.mutable_launch());
  }
}

void Wire<Order>::Decode(const Message& from, Order& to) {
  WEFT_DECODE_FIELDS((), kind, step_id, epoch, signal, scope, kill_wait, cause, launch, payload,
                     hook, setup, stamp, owner, time_limit);
  if (from.has_protocol1_launch())
    to.launch =
        std::make_shared<Launch>(DecodeProtocol1Launch(from.protocol1_launch(), to.step_id.kind));
}

}  // namespace weft
