// Brings the controller's record of a job's runs and an agent's into agreement.
#pragma once

#include <set>

#include "core/attempts/orders.h"
#include "state/state.h"

namespace weft {

// Sends again what an agent may have missed about the job, and takes the job's runs out of `known`.
void RepeatOrders(State& state, JobId id, AgentId agent, std::set<StepId>& known);
// Acts on the end of a script, hook or keeper, or of the witness's part of a step. False if the
// witness speaks for no node of the job: this is an old connection, and the new one will report it
// too.
bool AcceptEnd(State& state, Witness witness, const Report& report);
// Nothing of the job runs on this one of its nodes, and no report will say so.
void AcceptDeath(State& state, JobId id, uint32_t position);

}  // namespace weft
