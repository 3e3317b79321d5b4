// What an agent is told when it has to start a batch script, an srun step or an extern step.
//
// A launch describes the agent's own nodes in full, and the rest of the job only in summaries. The
// summaries are computed once and shared by the launches for all hosts, so the cost of one launch
// does not grow with the width of the job.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/compatibility.h"
#include "model/job.h"
#include "model/policy.h"
#include "model/witnesses.h"

namespace weft {

// The facts about a started job that do not depend on its nodes.
struct LaunchedJob {
  JobId id;
  JobId array_id;  // kNoJob unless it is a task of an array.
  uint32_t array_task = 0;
  uint32_t attempt = 0;
  // These two travel whole, so a new option reaches the node without any change here.
  std::shared_ptr<const JobSpec> spec;
  std::shared_ptr<const ResourceRequest> request;
  MemoryRequest memory;  // With the partition's defaults applied.
  Duration time_limit{};
  Time start_time;
  Duration lease{};  // The job lease: how long its processes may run without a controller.
  Compatibility compatibility = Compatibility::k2205;

  // The id that its submitter was given.
  JobId SubmissionId() const { return array_id == kNoJob ? id : array_id; }
};

// A job's whole allocation, in the folded forms that its environment variables use.
struct AllocationSummary {
  std::string partition;
  std::string node_list;  // "n[1-4]"
  uint32_t nodes = 0;
  uint32_t tasks = 0;          // Zero unless the job asked for a number of tasks.
  std::string cpus_per_node;   // "2(x3),1"
  std::string tasks_per_node;  // In the same form.
};

struct LaunchedComponent {
  LaunchedJob job;
  AllocationSummary allocation;
};

// The ranks of consecutive hosts that follow one pattern: each host has the ranks of the host
// before it, plus `shift`. A block, cyclic or plane distribution over like nodes needs only a few.
struct RankPattern {
  uint32_t hosts = 0;
  IndexSet first_ranks;  // The ranks of the first of these hosts.
  int32_t shift = 0;
};

// A whole srun step. A host is one agent: it has one node, unless it stands in for several.
struct StepSummary {
  std::string label;  // What follows the dot in "12.0".
  uint32_t cpus_per_task = 1;
  uint32_t ids_per_task = 1;  // As in Step.
  uint32_t gpus_per_task = 0;
  Duration time_limit{};  // Zero if only the job's limit applies.
  std::string node_list;
  uint32_t nodes = 0;
  uint32_t tasks = 0;
  std::string tasks_per_node;
  // The first node of each host, as a folded list. It is empty if it would equal `node_list`.
  std::string host_list;
  std::vector<RankPattern> ranks;  // For all the hosts, in their order. PMIx needs it.
  uint32_t restart_count = 0;      // The job's restarts and the step's own, if it has any of those.
  std::vector<ResourceCount> gpu_mix;  // As in Step.
};

// What an srun step has of one node. See StepNode for the members.
struct StepPart {
  uint32_t node_id = 0;  // The node's number within the step, from 0.
  IndexSet ranks;
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;
  std::vector<ResourceCount> gres;
};

// One of the receiving agent's own nodes.
struct LaunchNode {
  uint32_t slot = 0;
  uint32_t configured_cpus = 0;  // Tells the agent whether a CPU is a core or a thread.
  NodeAllocation held;           // What the job has of the node.
  StepPart part;                 // Set only for an srun step.
};

// The absolute paths of a batch script's standard streams, with their patterns filled in.
struct BatchFiles {
  std::string input;
  std::string output;
  std::string error;
};

// The job and the step in full, which is what an agent of protocol 1 expects.
struct WholeJob {
  Job job;
  std::optional<Step> step;
};

// The script and the environment of a batch job travel beside this, in the Order.
struct Launch {
  LaunchedJob job;
  std::vector<LaunchNode> nodes;                        // Never empty.
  std::shared_ptr<const AllocationSummary> allocation;  // Null for an extern step.
  std::optional<BatchFiles> files;                      // Set only for a batch script.
  std::shared_ptr<const StepSummary> step;              // Set only for an srun step.
  uint32_t own_host = 0;  // The receiving agent's number among the step's hosts.

  // Whether the job's extern step on this host has a shepherd, which it needs to hold a job
  // namespace, scratch space or a GPU watch. Otherwise the extern step is bare: it is only a
  // cgroup.
  bool extern_has_shepherd = false;
  Mib scratch_size;  // For an extern step: the quota of scratch space on each node.

  // From the configuration.
  std::string cluster;
  bool append_output = false;  // The job's own --open-mode overrides it.
  std::vector<std::string> propagated_limits;
  std::vector<std::string> withheld_limits;
  Hook task_prolog;
  Hook task_epilog;

  // Set only for an agent of protocol 1, which is then sent the launch in that protocol's form.
  std::shared_ptr<const WholeJob> for_protocol1;
  // For the script of a heterogeneous job: all its components, the leader included.
  std::vector<LaunchedComponent> components;
  Duration resume_lease{};  // See model/witnesses.h. Zero: the script or step has none.
  std::vector<Witness> witnesses;
};

// These need a job that has started. The two summaries take time in proportion to the number of
// nodes and tasks, and the others take constant time.
LaunchedJob DescribeLaunchedJob(const Job& job, Compatibility compatibility);
BatchFiles BatchFilesOf(const Job& job);
AllocationSummary SummarizeAllocation(const Job& job);
StepSummary SummarizeStep(const Job& job, const Step& step);
StepPart PartOfStep(const Step& step, uint32_t node_id);

// Convert between the ranks of each host, in ascending order, and their patterns.
std::vector<RankPattern> FoldRanks(const std::vector<std::vector<uint32_t>>& ranks_by_host);
std::vector<std::vector<uint32_t>> ExpandRanks(const std::vector<RankPattern>& patterns);

// Writes 2, 2, 2, 1 as "2(x3),1".
std::string FoldCounts(const std::vector<uint32_t>& counts);

}  // namespace weft
