#include "sched/placement/step_demand.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr Text kBadGres = "Invalid generic resource (gres) specification";

// Keeps the product of two counts within 32 bits.
uint32_t Capped(int64_t count) {
  return static_cast<uint32_t>(std::min<int64_t>(count, UINT16_MAX));
}

// Looks at the text itself, because ParseGres drops the "gpu:0" with which a step asks for no GPU.
bool MentionsGpus(Text gres) {
  return std::ranges::any_of(SplitList(gres), [](Text item) {
    if (!absl::ConsumePrefix(&item, "gres:")) absl::ConsumePrefix(&item, "gres/");
    return item.substr(0, item.find_first_of(":=")) == kGpu;
  });
}

absl::Status ReadGpusPerTask(Text text, StepDemand& demand) {
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> gpus, ParseGpus(text));
  const ResourceCount total = TotalGpus(gpus);
  demand.gpus_per_task = Capped(total.count);
  if (!total.type.empty()) demand.gpu_type = total.type;
  for (ResourceCount& each : gpus) each.count = Capped(each.count);
  if (gpus.size() > 1) demand.gpu_mix = std::move(gpus);
  return absl::OkStatus();
}

void AddGpusPerNode(const std::vector<ResourceCount>& per_node, StepDemand& demand) {
  for (const ResourceCount& gpus : per_node) {
    demand.gpus_per_node = Capped(int64_t{demand.gpus_per_node} + Capped(gpus.count));
    if (!gpus.type.empty()) demand.typed_gpus.push_back(gpus);
  }
  if (per_node.size() == 1) demand.gpu_type = per_node.front().type;
}

absl::Status ReadGpusInAll(const Job& job, const ResourceRequest& asked, StepDemand& demand) {
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> gpus, ParseGpus(asked.gpus));
  const ResourceCount total = TotalGpus(gpus);
  demand.gpus_in_all = Capped(total.count);
  if (!total.type.empty()) demand.gpu_type = total.type;
  if (gpus.size() < 2 || demand.gpus_per_node > 0 || !demand.gpu_mix.empty())
    return absl::OkStatus();
  const auto of_job = static_cast<uint32_t>(job.attempt->RemainingAllocation()->nodes.size());
  const uint32_t nodes = asked.min_nodes > 0 ? asked.min_nodes : of_job;
  WEFT_ASSIGN_OR_RETURN(
      gpus, GpusOnEachNode(gpus, asked.tasks > 0 ? std::min(nodes, asked.tasks) : nodes));
  AddGpusPerNode(gpus, demand);
  return absl::OkStatus();
}

absl::Status ReadGres(const Job& job, const StepRequest& request, StepDemand& demand) {
  const ResourceRequest& asked = request.resources;
  WEFT_ASSIGN_OR_RETURN(const std::vector<ResourceCount> gres, ParseGres(asked.gres));
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> per_node, ParseGpus(asked.gpus_per_node));
  for (const ResourceCount& each : gres) {
    if (each.name != kGpu) demand.other_gres.push_back(each);
    if (each.name == kGpu && asked.gpus_per_node.empty()) per_node.push_back(each);
  }
  WEFT_ASSIGN_OR_RETURN(OtherTres per_task, ParseOtherTres(asked.tres_per_task));
  demand.other_gres_per_task = std::move(per_task.gres);
  AddGpusPerNode(per_node, demand);
  WEFT_RETURN_IF_ERROR(ReadGpusPerTask(asked.gpus_per_task, demand));
  WEFT_RETURN_IF_ERROR(ReadGpusInAll(job, asked, demand));
  demand.tasks_per_gpu = Capped(asked.tasks_per_gpu);
  if (demand.gpus_per_task > 0 && demand.tasks_per_gpu > 0)
    return Invalid("--gpus-per-task and --ntasks-per-gpu are mutually exclusive");
  demand.names_gpus = (gres.empty() && !asked.gres.empty()) || MentionsGpus(asked.gres) ||
                      !asked.gpus.empty() || !asked.gpus_per_node.empty() ||
                      !asked.gpus_per_task.empty() || demand.tasks_per_gpu > 0;
  if (demand.names_gpus || request.external_launcher || asked.tasks > job.requested.tasks)
    return absl::OkStatus();

  // The step's tasks get the GPUs that the job planned for as many of its own.
  if (job.request->tasks_per_node == 0) demand.tasks_per_gpu = job.request->tasks_per_gpu;
  WEFT_RETURN_IF_ERROR(ReadGpusPerTask(job.request->gpus_per_task, demand));
  demand.names_gpus = demand.gpus_per_task > 0 || demand.tasks_per_gpu > 0;
  return absl::OkStatus();
}

// Derives the number of tasks from a count of GPUs and a ratio of tasks to GPUs.
void CountTasksByGpus(const ResourceRequest& asked, StepDemand& demand) {
  const uint32_t per_gpu = Capped(asked.tasks_per_gpu);
  const uint32_t per_task = asked.gpus_per_task.empty() ? 0 : demand.gpus_per_task;
  if (per_gpu == 0 && per_task == 0) return;
  const auto tasks_for = [&](uint32_t gpus) {
    return per_gpu > 0 ? gpus * per_gpu : gpus / per_task;
  };
  if (demand.tasks == 0) demand.tasks = tasks_for(demand.gpus_in_all);
  if (demand.tasks_per_node == 0) demand.tasks_per_node = tasks_for(demand.gpus_per_node);
  if (per_gpu > 0) demand.task_count = StepDemand::TaskCount::kByGpus;
  if (demand.gpus_in_all == 0) return;
  // If the totals of tasks and GPUs agree, the GPUs follow the tasks and need no total of their
  // own.
  if (demand.tasks == tasks_for(demand.gpus_in_all) &&
      (per_gpu > 0 || demand.gpus_in_all % per_task == 0)) {
    demand.gpus_in_all = 0;
  } else {
    demand.tasks_per_gpu = 0;
  }
}

bool CountsTasks(const ResourceRequest& request) {
  return request.tasks > 0 || request.tasks_per_node > 0 || request.tasks_per_socket > 0 ||
         request.tasks_per_gpu > 0 || !request.gpus_per_task.empty();
}

absl::StatusOr<FeatureTest> ReadFeatures(const Job& job, Text constraint) {
  if (constraint == job.request->constraint) return FeatureTest();
  WEFT_ASSIGN_OR_RETURN(const Constraint parsed, ParseConstraint(constraint));
  if (!parsed.IsPlain()) return Invalid("a step's --constraint cannot have brackets or counts");
  return parsed.every_node;
}

absl::Status CheckAgainstJob(const Job& job, const ResourceRequest& asked) {
  if (asked.memory.size < Mib() || asked.memory.size > kLargestSize ||
      std::max(asked.cpus_per_task, asked.cpus_per_gpu) > UINT16_MAX) {
    return Invalid("Invalid request: the step's memory or CPUs are out of range");
  }
  const uint32_t threads = job.request->threads_per_core;
  if (threads > 0 && asked.threads_per_core > threads) {
    return Invalid(
        "Cannot request more threads per core than the job allocation: the step asks for ",
        asked.threads_per_core, ", but the job has ", threads);
  }
  const bool by_gpu = asked.cpus_per_gpu > 0 || asked.memory.basis == MemoryBasis::kPerGpu;
  if (by_gpu && std::ranges::all_of(job.attempt->allocation->nodes, [](const NodeAllocation& held) {
        return held.Gpus().empty();
      })) {
    return Invalid(kBadGres, ": ", asked.cpus_per_gpu > 0 ? "--cpus-per-gpu" : "--mem-per-gpu",
                   " needs a GPU, but the job has none");
  }
  return absl::OkStatus();
}

}  // namespace

uint32_t StepDemand::GpusFor(uint32_t node_tasks) const {
  const int64_t shared = tasks_per_gpu > 0 ? DivideUp(node_tasks, tasks_per_gpu) : 0;
  return Capped(std::max({int64_t{gpus_per_node}, int64_t{gpus_per_task} * node_tasks, shared}));
}

std::vector<ResourceCount> StepDemand::TypedGpusFor(uint32_t node_tasks) const {
  if (!typed_gpus.empty()) return typed_gpus;
  std::vector<ResourceCount> typed;
  for (const auto& [name, type, count] : gpu_mix) {
    if (!type.empty()) typed.push_back({name, type, count * node_tasks});
  }
  return typed;
}

std::vector<ResourceCount> StepDemand::OtherGresFor(uint32_t node_tasks) const {
  std::vector<ResourceCount> all = other_gres;
  for (const auto& [name, type, count] : other_gres_per_task)
    AddResource(all, {name, type, count * node_tasks});
  return all;
}

Mib StepDemand::MemoryFor(int64_t cpus, int64_t gpus) const {
  if (memory.basis == MemoryBasis::kPerNode) return memory.size;
  return memory.size * (memory.basis == MemoryBasis::kPerCpu ? cpus : gpus);
}

absl::StatusOr<StepDemand> ResolveStepDemand(const Job& job, const StepRequest& request,
                                             JobCpuCounts job_cpu_counts) {
  const ResourceRequest& asked = request.resources;
  WEFT_RETURN_IF_ERROR(CheckAgainstJob(job, asked));
  StepDemand demand{.tasks = asked.tasks,
                    .tasks_per_node = asked.tasks_per_node,
                    .tasks_per_core = Capped(asked.tasks_per_core),
                    .cpus_per_task = std::max(asked.cpus_per_task, 1U),
                    .cpus_per_gpu = asked.cpus_per_gpu,
                    .exact = request.exact || asked.cpus_per_gpu > 0,
                    .overcommit = asked.overcommit || job.request->overcommit};
  if (asked.memory.basis != MemoryBasis::kUnset) demand.memory = asked.memory;
  WEFT_RETURN_IF_ERROR(WithContext(kBadGres, ReadGres(job, request, demand)));
  WEFT_ASSIGN_OR_RETURN(demand.features, WithContext("Invalid feature specification",
                                                     ReadFeatures(job, asked.constraint)));
  if (asked.cpus_per_task > 0 && !CountsTasks(asked) && !CountsTasks(*job.request))
    demand.task_count = StepDemand::TaskCount::kByCpus;
  CountTasksByGpus(asked, demand);
  if (job_cpu_counts == JobCpuCounts::kInherit && asked.cpus_per_task == 0 &&
      asked.cpus_per_gpu == 0) {
    demand.cpus_per_task = std::max(job.request->cpus_per_task, 1U);
    if (demand.names_gpus) demand.cpus_per_gpu = job.request->cpus_per_gpu;
  }
  return demand;
}

}  // namespace weft
