// The read-only tables of job_submit.lua. Each refers to its arguments, which must outlast the call
// of the script.
#pragma once

#include <string>

#include "rules/job_fields.h"
#include "state/snapshot.h"

namespace weft {

// job_rec
LuaValue JobRecordTable(const Snapshot& live, const Job& job);
// One field of job_rec.
LuaValue JobRecordField(const Snapshot& live, const Job& job, const std::string& name);
// part_list: the partitions that the caller may use, by name.
LuaValue PartitionTables(const Snapshot& live, const Caller& caller);
// slurm.jobs, slurm.reservations, and the priorities behind slurm.get_qos_priority.
LuaValue ClusterTable(const Snapshot& live, const std::string& name);

}  // namespace weft
