// What the agent does to the SSH sessions in a job's extern step. The sessions in a batch script's
// cgroup are suspended and killed by its shepherd, with the script.
#pragma once

#include <set>

#include "daemon/agent/host.h"

namespace weft {

// `step_id` is any step of the attempt.
void FreezeSessions(const Host& host, StepId step_id, bool frozen);
// Kills the attempt's sessions on `node`, or on all of the agent's nodes, and admits no more.
void EndSessions(const Host& host, StepId step_id, Text node = "");
// Does that for the jobs whose job lease has run out.
void EndSessionsPastLease(const Host& host);
// Removes the bars of Prologs whose attempts have none of these steps.
void RemoveStrayPrologBars(const Host& host, const std::set<StepId>& steps);
// The steps that have a login record.
std::vector<StepId> StepsWithLogins(const Host& host);

}  // namespace weft
