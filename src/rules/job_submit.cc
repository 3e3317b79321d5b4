#include "rules/job_submit.h"

#include "lua/site_scripts.h"
#include "lua/slurm_names.h"
#include "rules/job_desc.h"
#include "rules/records.h"
#include "rules/update_fields.h"

namespace weft {
namespace {

// Returns the refusal, if the script refuses or fails.
absl::Status CallRules(LuaScript& script, const RuleContext& context, Text function,
                       const LuaMessage& arguments, std::vector<std::string>& messages) {
  constexpr size_t kMostMessages = 200;
  const LuaHost host{[&](LuaAudience audience, const std::string& text) {
                       if (audience != LuaAudience::kUser) return context.log(audience, text);
                       if (messages.size() < kMostMessages) messages.push_back(text);
                     },
                     [&context](const std::string& key) { return ClusterTable(context.live, key); },
                     context.is_cancelled};
  absl::StatusOr<std::optional<int64_t>> result = std::optional<int64_t>();
  if (const absl::Status loaded = LoadSiteScript(script, host); loaded.ok()) {
    result = script.Call(function, arguments, host);
  } else {
    result = loaded;
  }
  if (absl::IsCancelled(result.status())) return result.status();
  if (!result.ok()) {
    context.log(LuaAudience::kError,
                absl::StrCat(function, " has failed: ", result.status().message()));
    return Refused(SlurmErrorPhrase(kSlurmError),
                   ": the site's job_submit.lua has failed: ", result.status().message());
  }
  if (!result->has_value())
    context.log(LuaAudience::kInfo,
                absl::StrCat(function, " has returned no number, which counts as slurm.SUCCESS"));
  const int64_t code = result->value_or(0);
  return code == 0 ? absl::OkStatus()
                   : Refused(SlurmErrorPhrase(code), ": refused by the site's job_submit.lua");
}

// The script is not asked at a retry, so the job would outgrow the limits of a script that knows
// nothing of retries.
absl::Status CheckRetryIsAllowed(const JobDraft& draft) {
  const JobSpec& spec = draft.submission.spec;
  if (draft.allows_retry || (spec.retry_memory == Retry() && spec.retry_time == Retry()))
    return absl::OkStatus();
  return Denied("the site's job_submit.lua does not allow ",
                spec.retry_memory == Retry() ? "--retry-time" : "--retry-mem",
                " (it has not set job_desc.allow_retry)");
}

JobDraft DraftOfSubmission(const RuleContext& context, Submission submission,
                           std::shared_ptr<const Payload> payload) {
  JobDraft draft{.payload = std::move(payload),
                 .release = context.live.cluster().settings.compatibility};
  if (submission.nice != 0) draft.nice = submission.nice;
  if (submission.priority > 0) draft.priority = submission.priority;
  if (submission.hold) draft.priority = 0;
  submission.spec.owner = context.caller.owner;
  draft.submission = std::move(submission);
  return draft;
}

}  // namespace

ScriptedSubmission RunSubmitScript(LuaScript& script, const RuleContext& context,
                                   Submission submission, std::shared_ptr<const Payload> payload) {
  JobDesc desc(DraftOfSubmission(context, std::move(submission), std::move(payload)), context.live,
               context.caller);
  JobDraft& draft = desc.draft();
  draft.caller_host = context.caller.host;
  const std::optional<uint32_t> asked_priority = draft.priority;
  ScriptedSubmission result;
  result.refusal = CallRules(script, context, "slurm_job_submit",
                             {desc.AsLua(), PartitionTables(context.live, context.caller),
                              context.caller.owner.uid.value()},
                             result.messages);
  result.refusal.Update(CheckRetryIsAllowed(draft));
  if (!result.refusal.ok()) return result;
  desc.Finish();
  if (const ResourceRequest& request = draft.submission.request;
      request.max_nodes > 0 && request.min_nodes > request.max_nodes) {
    result.refusal =
        Invalid("Node count specification invalid: after job_submit.lua, min_nodes is ",
                request.min_nodes, " and max_nodes is ", request.max_nodes);
    return result;
  }
  result.choices.changes = desc.Changes();
  result.choices.nice = draft.nice.value_or(0);
  if (draft.priority != asked_priority) {
    draft.submission.hold = draft.priority == 0U;
    result.choices.priority = draft.priority.value_or(0);
  }
  for (const std::string& warning : desc.warnings()) {
    context.log(LuaAudience::kInfo, warning);
    draft.submission.spec.warnings.push_back(warning);
  }
  result.submission = std::move(draft.submission);
  result.payload = std::move(draft.payload);
  result.admin_comment = std::move(draft.admin_comment);
  return result;
}

absl::Status RunModifyScript(LuaScript& script, const RuleContext& context, JobAction action,
                             const Job& job, ScriptedUpdate& update,
                             std::vector<std::string>& messages) {
  // An update has no script, environment or standard input of its own, as an interactive job.
  JobDesc desc(
      DraftOfSubmission(context, {.spec = {.interactive = true}}, std::make_shared<Payload>()),
      context.live, context.caller);
  const UpdateFields fields(update.settings, job, context.now, desc);
  // Slurm holds and releases a job by its priority.
  const LuaValue hold_priority = action == JobAction::kRelease ? kInfiniteValue : 0;
  if (action != JobAction::kUpdate) {
    desc.Pin("priority", hold_priority);
    desc.LimitToUpdate({"priority"});
  }
  WEFT_RETURN_IF_ERROR(
      CallRules(script, context, "slurm_job_modify",
                {desc.AsLua(), JobRecordTable(context.live, job),
                 PartitionTables(context.live, context.caller), context.caller.owner.uid.value()},
                messages));
  desc.Finish();
  for (const std::string& warning : desc.warnings()) {
    context.log(LuaAudience::kInfo, warning);
    messages.push_back(warning);
  }
  if (action != JobAction::kUpdate)
    return desc.Get("priority") == hold_priority
               ? absl::OkStatus()
               : Denied("the site's job_submit.lua has overruled the request");
  fields.WriteBack(desc, context.live, job, update);
  update.changes = desc.Changes();
  return absl::OkStatus();
}

}  // namespace weft
