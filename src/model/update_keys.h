// Keys with which a job is changed, where the commands and the controller both need to know them.
#pragma once

#include <array>

#include "base/text.h"

namespace weft {

// What `sacctmgr modify job` may set, even once the job has ended.
inline constexpr auto kAmendableKeys = std::to_array<Text>(
    {"AdminComment", "Comment", "DerivedExitCode", "Extra", "NewWCKey", "SystemComment"});

// An option of sbatch, and the key of `scontrol update` that does the same to a waiting job.
struct UpdateKey {
  Text option;
  char letter;
  Text key;
};

inline constexpr auto kUpdateKeys = std::to_array<UpdateKey>({
    {"account", 'A', "Account"},
    {"constraint", 'C', "Features"},
    {"cores-per-socket", 0, "CoresPerSocket"},
    {"cpus-per-gpu", 0, "CPUsPerGPU"},
    {"cpus-per-task", 'c', "CPUsPerTask"},
    {"exclude", 'x', "ExcNodeList"},
    {"gpus", 'G', "GPUs"},
    {"gpus-per-node", 0, "GPUsPerNode"},
    {"gpus-per-socket", 0, "GPUsPerSocket"},
    {"gpus-per-task", 0, "GPUsPerTask"},
    {"gres", 0, "Gres"},
    {"licenses", 'L', "Licenses"},
    {"mem", 0, "MinMemoryNode"},
    {"mem-per-cpu", 0, "MinMemoryCPU"},
    {"mem-per-gpu", 0, "MinMemoryGPU"},
    {"mincpus", 0, "MinCPUsNode"},
    {"nodelist", 'w', "ReqNodeList"},
    {"nodes", 'N', "NumNodes"},
    {"ntasks", 'n', "NumTasks"},
    {"ntasks-per-node", 0, "TasksPerNode"},
    {"ntasks-per-socket", 0, "TasksPerSocket"},
    {"partition", 'p', "Partition"},
    {"qos", 'q', "QOS"},
    {"reservation", 0, "ReservationName"},
    {"sockets-per-node", 0, "SocketsPerNode"},
    {"threads-per-core", 0, "ThreadsPerCore"},
    {"time", 't', "TimeLimit"},
    {"tmp", 0, "MinTmpDiskNode"},
});

}  // namespace weft
