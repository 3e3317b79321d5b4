#include "codec/controller.h"

namespace weft {

// NOLINTNEXTLINE(misc-no-recursion): its components are submissions too.
WEFT_DEFINE_CODEC(Submission, spec, request, array, dependency, begin_time, hold, nice, priority,
                  idempotency_key, payload, components);
WEFT_DEFINE_CODEC(Receipt, id, cluster, warnings, messages, expected_start, partition, nodes, cpus,
                  billing, time_limit, limit);
WEFT_DEFINE_CODEC(JobFilter, jobs, users, groups, states, names, partitions, accounts, qos, wckeys,
                  licenses, nodes, reservations);
WEFT_DEFINE_CODEC(JobControl, action, filter, signal, scope, settings, step, exit_code,
                  special_exit, reaches_cron_jobs);
WEFT_DEFINE_CODEC(JobFault, job, kind, message);
WEFT_DEFINE_CODEC(JobQuery, filter, lookback, since, until, earlier_runs, estimates, skip_hidden,
                  ended_steps, priority_factors, skip_steps);
WEFT_DEFINE_CODEC(JobView, job, reason, priority, expected_start, start_is_reserved, expected_nodes,
                  ended_steps, priorities, start_is_rough);

WEFT_DEFINE_CODEC(NodeUpdate, nodes, state, reason, comment, extra, resume_after, instance_id,
                  instance_type);
WEFT_DEFINE_CODEC(RebootRequest, nodes, cancel, asap, next_state, reason);
WEFT_DEFINE_CODEC(StepRequest, job, name, resources, distribution, plane_size, first_node, exact,
                  overlap, interactive, patience, idempotency_key, pack, external_launcher,
                  least_protocol, submit_line, is_helper, container, restarts, ports);
WEFT_DEFINE_CODEC(StepGrant, job, step);
WEFT_DEFINE_CODEC(PriorityView, partition, priority, factors);
WEFT_DEFINE_CODEC(ReservationEdit, kind, name, settings);
WEFT_DEFINE_CODEC(Finding, topic, text, time);
WEFT_DEFINE_CODEC(Explanation, job, name, state, reason, others, findings);
WEFT_DEFINE_CODEC(WatchRequest, after, jobs, users, follow);

}  // namespace weft
