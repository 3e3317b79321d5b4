// The fields of job_desc for memory, GPUs and other generic resources.
#pragma once

#include <span>

#include "rules/job_fields.h"

namespace weft {

std::span<const JobField> TresFields();

// An amount of memory as pn_min_memory and its like hold it, with a flag if it is for each CPU.
LuaValue FlaggedMemory(const MemoryRequest& memory);
// The amount if it has this basis, and otherwise nil.
LuaValue MemoryOn(MemoryBasis basis, const MemoryRequest& memory);

}  // namespace weft
