// Puts a submission or an update to job_submit.lua, as Slurm's plugin of that name does.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/jobs/admission.h"
#include "core/jobs/job_update.h"
#include "lua/script.h"
#include "state/snapshot.h"

namespace weft {

struct RuleContext {
  const Snapshot& live;
  const Caller& caller;
  Time now;
  // Takes the script's lines for the log, and its failures.
  std::function<void(LuaAudience, const std::string& text)> log;
  std::function<bool()> is_cancelled;
};

// A submission as the script has left it.
struct ScriptedSubmission {
  absl::Status refusal;               // If this is an error, only `messages` is set too.
  std::vector<std::string> messages;  // For the user.
  Submission submission;
  std::shared_ptr<const Payload> payload;
  std::string admin_comment;
  ScriptChoices choices;
};

ScriptedSubmission RunSubmitScript(LuaScript& script, const RuleContext& context,
                                   Submission submission, std::shared_ptr<const Payload> payload);

// For an update, a hold or a release of one job. `update.settings` holds the user's settings.
// Appends the script's messages for the user to `messages`.
absl::Status RunModifyScript(LuaScript& script, const RuleContext& context, JobAction action,
                             const Job& job, ScriptedUpdate& update,
                             std::vector<std::string>& messages);

}  // namespace weft
