#include "codec/stored.h"

namespace weft {

WEFT_DEFINE_CODEC(EndedPart, step, result);
WEFT_DEFINE_CODEC(AttemptNode, phase, hook_runs, extern_step, gpu_activity, steps, ended_parts,
                  peak_memory_bytes, gpus, is_checked);
WEFT_DEFINE_CODEC(AttemptHeader, allocation, start_time, phase, priority, cutoff, lease,
                  from_backup, script, result, steps, last_step_id, numbered_steps, steps_result,
                  outcome, stop_cause, suspend_time, suspended, exempt_until, preempted_by,
                  preempt_time, requeue_on_preemption, warned, mailed_percent,
                  controller_prolog_runs, controller_epilog, departures, failed_node, is_stopped,
                  was_backfilled, resume_lease, is_interrupted);
WEFT_DEFINE_CODEC(AttemptNodeChange, job, attempt, slot, node);
WEFT_DEFINE_CODEC(NodeCause, actor, reason, since, user, uid, job, fault, is_future);
WEFT_DEFINE_CODEC(Reboot, cause, next_state, issued_at);
WEFT_DEFINE_CODEC(EditedNode, name, created, settings);
WEFT_DEFINE_CODEC(NodeEdits, nodes, licenses, suspend_exclusions);
WEFT_DEFINE_CODEC(StoredSubmission, id, uid, idempotency_key, payload);
WEFT_DEFINE_CODEC(EndedStep, id, step);
WEFT_DEFINE_CODEC(UntoldNews, targets);
WEFT_DEFINE_CODEC(Crontabs, all);
WEFT_DEFINE_CODEC(TokenKey, secret);
WEFT_DEFINE_CODEC(UsageSpan, kind, start, end, tres, account, user, uid);
WEFT_DEFINE_CODEC(UsageSpans, all);
WEFT_DEFINE_CODEC(PurgedAttempt, job, attempt, submission, last_step);
WEFT_DEFINE_CODEC(Purge, environments, scripts, steps, attempts, job_events_until, outages_until,
                  audit_until, usage_until, usage);
WEFT_DEFINE_CODEC(ChangeSet, epoch, sequence, next_job_id, submissions, jobs, removed,
                  attempt_nodes, nodes, edits_changed, partition_edits, steps, accounts,
                  reservations_changed, reservations, usage, outages, config, hosts, events, untold,
                  node_edits, triggers, purges, audit, imported_jobs, amended_jobs, last_import,
                  crontabs, token_key);

#define WEFT_STORED_JOB_FIELDS                                                                \
  (attempt), id, array_id, array_tasks, array_throttle, spec, request, requested, time_limit, \
      state, hold, nice, fixed_priority, dependencies, submit_time, begin_time, end_time,     \
      restarts, quick_restarts, cancelled_by, accrue_time, special_exit, recovery,            \
      is_in_purged_usage

// Attempt::nodes is the only member that is not in AttemptHeader, and so in that list.
static_assert(sizeof(Attempt) == sizeof(AttemptHeader) + sizeof(AttemptNodes));

void Stored<Job>::Encode(const Job& from, Message& to) {
  WEFT_ENCODE_FIELDS(WEFT_STORED_JOB_FIELDS);
  if (!from.attempt) return;
  stored::Attempt& attempt = *to.mutable_attempt();
  Wire<AttemptHeader>::Encode(*from.attempt, *attempt.mutable_header());
  for (Slot slot = 0; slot < from.attempt->nodes.size(); ++slot)
    Wire<AttemptNode>::Encode(from.attempt->nodes[slot], *attempt.add_nodes());
}

void Stored<Job>::Decode(const Message& from, Job& to) {
  WEFT_DECODE_FIELDS(WEFT_STORED_JOB_FIELDS);
  if (from.has_format2_attempt())
    to.attempt = std::make_shared<const Attempt>(DecodeAttempt(from.format2_attempt(), to));
  if (!from.has_attempt()) return;
  auto attempt = std::make_shared<Attempt>();
  Wire<AttemptHeader>::Decode(from.attempt().header(), *attempt);
  for (const stored::AttemptNode& node : from.attempt().nodes())
    attempt->nodes.Set(attempt->nodes.size(), weft::Decode<AttemptNode>(node));
  to.attempt = std::move(attempt);
}

#define WEFT_NODE_RECORD_FIELDS                                                                   \
  (), name, down, drain, boot_id, gpus, power, power_since, power_request, boot_duration, reboot, \
      resume_at, comment, extra, repaired_at, instance_id, instance_type

void Wire<NodeRecord>::Encode(const NodeRecord& from, Message& to) {
  WEFT_ENCODE_FIELDS(WEFT_NODE_RECORD_FIELDS);
}

void Wire<NodeRecord>::Decode(const Message& from, NodeRecord& to) {
  WEFT_DECODE_FIELDS(WEFT_NODE_RECORD_FIELDS);
  if (from.format2_state() == v1::NODE_MARK_IN_SERVICE) return;
  to = RecordOf({to.name, static_cast<NodeState>(from.format2_state()), from.format2_reason(),
                 from.format2_set_by(), Uid(from.format2_set_by_uid()),
                 FromUnixSeconds(from.format2_set_at()), to.boot_id, to.gpus});
}

}  // namespace weft
