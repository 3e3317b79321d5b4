// The core's part of `weft import`. The caller has checked the user's right.
#pragma once

#include <memory>
#include <vector>

#include "model/import.h"
#include "state/state.h"

namespace weft {

// From now on no job gets a lower id than `least`. Returns the next id.
uint32_t ReserveJobIds(State& state, const Caller& caller, uint32_t least);
// Adds an ended attempt to history. It must have come through an ImportedJobChecker.
void AddImportedJob(State& state, Job job, const std::vector<Step>& steps);
// Replaces what is left of the `earlier` import's usage with the record's, and stores the record.
void FinishImport(State& state, const Caller& caller, const UsageBook& earlier,
                  ImportRecord record);

}  // namespace weft
