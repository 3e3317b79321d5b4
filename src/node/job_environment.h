// The variables and limits that a job's processes start with.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/orders.h"
#include "node/gpu_view.h"

namespace weft {

using Variables = std::map<std::string, std::string>;

// Reads NAME=VALUE words, leaving out those that describe another job: the submitter's own.
Variables InheritVariables(const std::vector<std::string>& words);
std::vector<std::string> JoinVariables(const Variables& variables);

// What is true of the whole allocation.
void SetJobVariables(const Job& job, Text cluster, Variables& variables);
// What is true of the batch script's place in it.
void SetBatchVariables(const Job& job, Variables& variables);

// What is true of a whole step; of its own counts, which replace the job's; and of one of its
// nodes.
void SetStepVariables(const Job& job, const Step& step, Variables& variables);
void SetStepCounts(const Step& step, Variables& variables);
void SetStepNodeVariables(const Job& job, const Step& step, uint32_t node_id, Variables& variables);
// Set even when there are none, so that a job without a GPU does not use those of others.
void SetVisibleGpus(const std::vector<VisibleGpu>& gpus, Variables& variables);

// "2(x3),1"
std::string FoldCounts(const std::vector<uint32_t>& counts);

// Those of the submitter's limits that the job or the configuration passes on.
std::vector<ResourceLimit> PropagatedLimits(const Launch& launch, const Environment& environment);

}  // namespace weft
