// `scontrol update JobId=...`
#pragma once

#include <vector>

#include "core/state.h"

namespace weft {

// Applies all the settings to a copy of a live record, or to `tasks` of it, or else applies none.
absl::Status UpdateJob(State& state, const Caller& caller, const Job& job, const IndexSet& tasks,
                       const std::vector<Setting>& settings);

}  // namespace weft
