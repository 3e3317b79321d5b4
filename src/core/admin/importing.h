// The core's part of `weft import`. The caller has checked the user's right.
#pragma once

#include <memory>
#include <vector>

#include "model/import.h"
#include "state/state.h"

namespace weft {

// From now on no job gets a lower id than `least`. Returns the next id.
uint32_t ReserveJobIds(State& state, const Caller& caller, uint32_t least);
// These add an ended attempt, and its steps, to history. The caller has checked that no other job
// has its id.
void AddPastJob(State& state, Job job);
void AddPastSteps(State& state, const Job& job, const std::vector<Step>& steps);
// Replaces what is left of the `earlier` import's usage with the record's, and stores the record.
void FinishImport(State& state, const Caller& caller, const UsageBook& earlier,
                  ImportRecord record);

}  // namespace weft
