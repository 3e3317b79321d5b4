// What a step takes from SLURM_ variables and from its job, where srun's options leave it open.
#pragma once

#include "cli/slurm/srun/step_options.h"

namespace weft {

// Applies the SLURM_ variables that a job sets and that srun also reads, such as SLURM_NTASKS,
// which are left out of the option table. For use outside a job, where each of them is a request.
absl::Status ApplyCountVariables(StepOptions& options);

// Completes the options for the step of a job that srun makes for itself.
void ShapeStepOfOwnJob(StepOptions& options);

// Completes the options for a step of the existing `job`. A variable that still has the value that
// the job gave it only describes the job, but one that a script has changed is a request.
// `leader` is the job itself, unless that is a later component of a heterogeneous job.
absl::Status ShapeStepInJob(const Job& job, const Job& leader, const ClusterHeader& cluster,
                            StepOptions& options);

// Whether the step's tasks are the daemons of mpirun or mpiexec, or salloc's shell. They start the
// real tasks themselves, and so need all that the job has on their nodes.
bool StartsTasksItself(const StepOptions& options);
// Sets the order in which tasks are bound to sockets and cores, from the kind of binding and from
// -m.
void ChooseCpuOrder(StepOptions& options);

}  // namespace weft
