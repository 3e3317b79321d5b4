// Facts of a job as squeue, scontrol and sacct all show them.
#pragma once

#include <string>

#include "cli/options/values.h"

namespace weft {

// What the job holds once it has started, and until then what it asks for.
Tres HeldTres(const Job& job);
Tres RequestedTres(const Job& job);
uint32_t TaskCount(const Job& job);
std::string NodeList(const Job& job);
// The same without the nodes that a completing job has given back.
std::string HeldNodeList(const Job& job);

// The actual time, or else the expected one. kNoTime if neither is known.
Time StartTime(const JobView& view);
Time EndTime(const JobView& view, Time now);
// kNoTime while a hold or a dependency blocks the job.
Time EligibleTime(const Job& job);

// "STATUS:SIGNAL"
std::string ExitCode(const StepResult& result);
std::string ExitCode(const Job& job);
// "1-9%2", or "" for a job that is in no array.
std::string ArrayTasks(const Job& job);
// "gres:gpu:1,gres:tmp:2g", from the text of --gres and of --gpus-per-node.
std::string TresList(Text gres, Text gpus);
uint32_t MinCpusPerNode(const Job& job);

// A sort key that orders by job, and within an array by task.
int64_t JobRank(const Job& job);

}  // namespace weft
