// The variables and limits that a job's processes start with.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/orders.h"
#include "model/views.h"
#include "node/gpu_view.h"

namespace weft {

using Variables = std::map<std::string, std::string>;

// Reads NAME=VALUE words. It leaves out the SLURM_ variables of the job, if any, from which the
// submitter called.
Variables InheritVariables(const std::vector<std::string>& words);
std::vector<std::string> JoinVariables(const Variables& variables);

// Sets the variables that describe the job and its whole allocation.
void SetJobVariables(const LaunchedJob& job, const AllocationSummary& allocation, Text cluster,
                     Variables& variables);
void SetJobVariables(const Job& job, const ClusterHeader& cluster, Variables& variables);
void SetContainerVariables(const Container& container, Variables& variables);
// Sets a component's variables, such as SLURM_JOB_NODELIST_HET_GROUP_1, and SLURM_HET_SIZE.
void SetComponentVariables(const LaunchedComponent& component, Variables& variables);
void SetComponentVariables(const Job& component, const ClusterHeader& cluster,
                           Variables& variables);
// Sets the variables that describe the batch script's own node.
void SetBatchVariables(const NodeAllocation& held, Variables& variables);

// Sets the SLURM_STEP_ variables.
void SetStepVariables(const StepSummary& step, Variables& variables);
// Replaces the job's counts of nodes, tasks and CPUs with the step's.
void SetStepCounts(const StepSummary& step, Variables& variables);
// Sets the variables that describe one of the step's nodes.
void SetStepNodeVariables(const StepSummary& step, const LaunchNode& node, Variables& variables);

// Returns the variables that all tasks of a step have in common. `sent` is what srun passes
// on. `described` are those of the job and the step, with the job's counts if `preserve_counts`.
// Variables that stand for srun's options stay as a script of the same job has left them.
Variables MergeStepVariables(const std::vector<std::string>& sent, const Variables& described,
                             bool preserve_counts);
// Whether a job's variable is also one of srun's options, as SLURM_NTASKS_PER_NODE is.
bool IsOptionVariable(Text name);

// Sets the variables that gres.conf chooses for these GPUs, and removes the others. Without GPUs
// they are set and empty, so that the job does not use those of others.
void SetVisibleGpus(std::vector<VisibleGpu> gpus, Variables& variables);
// Removes the variables that name the GPUs of the submitter's own job or machine.
void RemoveGpuVariables(Variables& variables);

// Returns the submitter's resource limits that --propagate or the configuration passes on.
std::vector<ResourceLimit> PropagatedLimits(const Launch& launch, const Environment& environment);

}  // namespace weft
