// Which of a step's CPUs on a node each of its tasks gets.
#pragma once

#include <vector>

#include "base/index_set.h"

namespace weft {

using Cpus = std::vector<uint32_t>;
using CpuGroups = std::vector<IndexSet>;  // Sockets, cores or NUMA domains.

// The values are those of weft.v1.CpuBinding.Order.
enum class CpuOrder : uint8_t { kBlock, kCyclic, kFullCyclic };

// Puts the CPUs in the order in which tasks take them, `each` at a time.
Cpus DealCpus(const Cpus& cpus, uint32_t each, const CpuGroups& sockets, CpuOrder over_sockets,
              const CpuGroups& cores, CpuOrder over_cores);

// Returns the CPUs of `all` that share a group with one of `own`.
Cpus Widen(const Cpus& own, const Cpus& all, const CpuGroups& groups);

// The CPUs of whole cores for one of `tasks` tasks that each need `each` of `cpus`. Tasks share a
// core only if there are too few.
Cpus CoresOfTask(const Cpus& cpus, uint32_t each, uint32_t tasks, uint32_t local_id,
                 const CpuGroups& cores);

// Those of `cpus` that are in the chosen groups, which are counted from zero.
Cpus CpusInGroups(const Cpus& cpus, const CpuGroups& groups, const IndexSet& chosen);
// Leaves out all but the first `threads` CPUs of each core. Zero leaves out none.
Cpus LimitThreads(const Cpus& cpus, uint32_t threads, const CpuGroups& cores);

// "0x5" is the set of 0 and 2.
absl::StatusOr<IndexSet> ParseMask(Text mask);
// Parses a list of numbers or masks, one for each task, in which "3*2" stands for "3,3". None of
// the sets is empty.
absl::StatusOr<std::vector<IndexSet>> ParseBindingList(Text text, bool masks);

}  // namespace weft
