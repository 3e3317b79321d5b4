#include "codec/agent.h"

namespace weft {

WEFT_DEFINE_CODEC(Hello, node, boot_id, runs, unenforced);
WEFT_DEFINE_CODEC(Report, run, result);
WEFT_DEFINE_CODEC(Launch, job, cluster, node_cpus, append_output, propagated_limits,
                  withheld_limits, step, step_hosts, own_host, task_prolog);
WEFT_DEFINE_CODEC(Order, kind, run, epoch, signal, scope, kill_wait, cause, launch, payload, hook);
WEFT_DEFINE_CODEC(HookLaunch, hook, node, variables);

}  // namespace weft
