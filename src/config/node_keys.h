// The keys of slurm.conf and cgroup.conf that say how nodes hold their jobs.
#pragma once

#include <span>
#include <vector>

#include "config/key_table.h"
#include "config/reader.h"
#include "model/cluster.h"

namespace weft {

std::span<const HonouredKey<Settings>> NodeRuleKeys();
// Once all keys are read.
void FinishNodeRules(NodeRules& rules, const Location& where, Diagnostics& diagnostics);
void ReadCgroupLines(const std::vector<Statement>& lines, NodeRules& rules,
                     Diagnostics& diagnostics);

KeyList CgroupKeyList();

}  // namespace weft
