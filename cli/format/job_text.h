// Facts of a job as squeue, scontrol and sacct all show them.
#pragma once

#include <deque>
#include <string>

#include "cli/options/values.h"

namespace weft {

// What the job holds once it has started, and until then what it asks for.
Tres HeldTres(const Job& job);
Tres RequestedTres(const Job& job);
uint32_t TaskCount(const Job& job);
// The nodes that the job holds, or else the fewest that it could get.
uint32_t NodeCount(const Job& job);
// "NO", "YES", "USER" or "OK".
Text Sharing(const Job& job);
std::string NodeList(const Job& job);
// The same without the nodes that a completing job has given back.
std::string HeldNodeList(const Job& job);

// The actual time, or else the expected one. kNoTime if neither is known.
Time StartTime(const JobView& view);
Time EndTime(const JobView& view, Time now);
// kNoTime while a hold or a dependency blocks the job.
Time EligibleTime(const Job& job);

// All of the job's suspensions, with the one that it may be in.
Duration TimeSuspended(const Job& job, Time now);
// "STATUS:SIGNAL"
std::string ExitCode(const StepResult& result);
std::string ExitCode(const Job& job);
// The same for scontrol and squeue, which may also show how the script of a stopped job ended.
std::string QueueExitCode(const ClusterHeader& header, const Job& job);
// The worst result of the job's steps, unless sacctmgr has set another.
StepResult DerivedResult(const Job& job);
std::string DerivedExitCode(const Job& job);

// When a node last left the running job, or kNoTime.
Time ResizeTime(const Job& job);

// The path of one of a job's files, with %j and the other patterns as they were given.
std::string StreamPattern(const Job& job, Stream stream);

// "1-9%2", or "" for a job that is in no array. SLURM_BITSTR_LEN, if set, limits the list's length.
std::string ArrayTasks(const Job& job);
// The job's label, with an array's waiting tasks as ArrayTasks gives them.
std::string ShownLabel(const Job& job);
// "12-14", or "" for a job that is not heterogeneous.
std::string HetJobIds(const Job& job);
// "gres:gpu:1,gres:tmp:2g", from the text of --gres and of --gpus-per-node.
std::string TresList(const ClusterHeader& header, Text gres, Text gpus);
// The job's requests in that form. Each is empty if the job has no such request.
std::string TresPerNode(const ClusterHeader& header, const Job& job);
std::string TresPerTask(const ClusterHeader& header, const Job& job);
std::string TresBinding(const ClusterHeader& header, const Job& job);
std::string CpusPerTres(const ClusterHeader& header, const Job& job);
std::string MemoryPerTres(const ClusterHeader& header, const Job& job);
uint32_t MinCpusPerNode(const Job& job);

// Gives each task of an array a record of its own.
std::deque<JobView> SplitArrays(std::deque<JobView> jobs);

// A sort key that orders by job, and within an array by task.
int64_t JobRank(const Job& job);

}  // namespace weft
