#include "codec/agent.h"

namespace weft {

WEFT_DEFINE_CODEC(Hello, node, boot_id, steps, awaits_setup, protocol);
WEFT_DEFINE_CODEC(Report, step_id, result, remedy);
WEFT_DEFINE_CODEC(Launch, job, cluster, node_cpus, append_output, propagated_limits,
                  withheld_limits, step, own_host, task_prolog, positions, scratch_size);
WEFT_DEFINE_CODEC(OwnerEntry, name, home, shell, groups, may_lack_groups);
WEFT_DEFINE_CODEC(Order, kind, step_id, epoch, signal, scope, kill_wait, cause, launch, payload,
                  hook, setup, stamp, owner);
WEFT_DEFINE_CODEC(HookLaunch, hook, node, variables);
WEFT_DEFINE_CODEC(ScratchRules, directory, mount, gres, default_size);
WEFT_DEFINE_CODEC(NiceRule, time_limit, nice);
WEFT_DEFINE_CODEC(IdleGpuRule, percent, warn_after, cancel_after);
WEFT_DEFINE_CODEC(NodeRules, scratch, private_shm, max_processes, swap_percent, nice,
                  unkillable_timeout, gpu_sample_interval, idle_gpu);
WEFT_DEFINE_CODEC(NodeSetup, rules, node, device_files, config, heartbeat);
WEFT_DEFINE_PARTIAL_CODEC(Registration, (unasked), gpus, faults, unenforced);
WEFT_DEFINE_CODEC(IdleAlert, step_id, idleness);

}  // namespace weft
