#include "cli/options/option_limits.h"

#include <array>

#include "base/text.h"
#include "node/gpu_view.h"

namespace weft {
namespace {

constexpr Text kBadGres = "Invalid generic resource (gres) specification: ";
constexpr Text kSocketGpusLimit =
    "the job gets that many GPUs for each of --sockets-per-node, but they may be on any sockets";
constexpr Text kSingleLimit =
    "single:N takes a node's GPUs in order, whichever of them are nearest to the tasks";

constexpr Text kSortLimit = "sort has no effect, since the kernel does not sort free pages";
constexpr auto kLimits = std::to_array<std::pair<Text, Text>>({
    {"tres-bind", "only GPUs are bound to tasks; any other resource gets a warning"},
    {"hint", "memory_bound gives one thread of each core, as nomultithread does"},
    {"gpus", "with several types, each is divided evenly among the nodes of --nodes"},
    {"gpus-per-socket", kSocketGpusLimit},
    {"gpu-bind", kSingleLimit},
    {"mem-bind", kSortLimit},
    {"exclusive", "mcs is refused"},

});

// Zero if the text cannot be read. The controller then reports what is wrong with it.
int64_t GpuCount(Text text) {
  const absl::StatusOr<std::vector<ResourceCount>> gpus = ParseGpus(text);
  return gpus.ok() ? TotalGpus(*gpus).count : 0;
}

absl::Status CheckGpuCounts(const ResourceRequest& request) {
  const int64_t tasks = request.tasks;
  const int64_t gpus = GpuCount(request.gpus);
  const int64_t per_task = GpuCount(request.gpus_per_task);
  const int64_t per_gpu = request.tasks_per_gpu;
  if (per_gpu > 0 && tasks % per_gpu != 0) {
    return Invalid(kBadGres, "--ntasks=", tasks,
                   " is not a multiple of --ntasks-per-gpu=", per_gpu);
  }
  if (gpus == 0) return absl::OkStatus();
  if (per_task > 0 && (gpus % per_task != 0 || (tasks > 0 && gpus / per_task != tasks))) {
    return Invalid(kBadGres, "--gpus=", gpus, " is not --gpus-per-task=", per_task, " times ",
                   tasks > 0 ? absl::StrCat("--ntasks=", tasks) : "a number of tasks");
  }
  if (per_gpu > 0 && tasks > 0 && tasks / per_gpu != gpus) {
    return Invalid(kBadGres, "--ntasks=", tasks, " is not --gpus=", gpus,
                   " times --ntasks-per-gpu=", per_gpu);
  }
  return absl::OkStatus();
}

}  // namespace

void MarkPartlyHonoured(Options& options) {
  for (const auto& [name, limit] : kLimits) {
    Option& option = OptionNamed(options, name);
    option = Partly(option, limit);
  }
}

void WarnOfUnhonouredParts(JobOptions& job) {
  const ResourceRequest& request = job.submission.request;
  JobSpec& spec = job.submission.spec;
  if (!request.gpus_per_socket.empty() && request.sockets_per_node > 1)
    spec.warnings.push_back(absl::StrCat("--gpus-per-socket: ", kSocketGpusLimit));
  if (const auto binding = ParseGpuBinding(spec.gpu_binding);
      binding.ok() && binding->kind == GpuBinding::Kind::kSingle &&
      job.written.contains("gpu-bind"))
    spec.warnings.push_back(absl::StrCat("--gpu-bind: ", kSingleLimit));

  if (std::ranges::count(SplitList(spec.memory_binding), "sort") > 0 &&
      job.written.contains("mem-bind"))
    spec.warnings.push_back(absl::StrCat("--mem-bind: ", kSortLimit));
  if (!request.gpus_per_node.empty() &&
      std::ranges::count(ParseGres(request.gres).value_or(std::vector<ResourceCount>()), kGpu,
                         &ResourceCount::name) > 0)
    spec.warnings.emplace_back("--gpus-per-node replaces the GPUs of --gres");
}

absl::Status SettleContradictions(JobOptions& job) {
  ResourceRequest& request = job.submission.request;
  if (request.cpus_per_task > 0 && request.cpus_per_gpu > 0) {
    const bool per_task =
        job.written.contains("cpus-per-task") || job.written.contains("tres-per-task");
    if (per_task == job.written.contains("cpus-per-gpu"))
      return Invalid(kBadGres, "--cpus-per-gpu is mutually exclusive with --cpus-per-task");
    (per_task ? request.cpus_per_gpu : request.cpus_per_task) = 0;
  }
  return CheckGpuCounts(request);
}

}  // namespace weft
