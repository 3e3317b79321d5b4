#include "node/gpu_view.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "model/devices.h"
#include "node/cpu_binding.h"

namespace weft {
namespace {

// The driver's numbers for these GPUs. If the driver does not list them all, Weft's own numbers are
// used.
std::vector<uint32_t> DriverNumbers(const NodeAllocation& held, const IndexSet& numbers,
                                    const std::vector<DetectedGpu>& detected) {
  std::vector<uint32_t> own;
  std::vector<uint32_t> by_driver;
  numbers.ForEach([&](uint32_t number) {
    own.push_back(number);
    const Device* device = FindDevice(held.devices, kGpu, number);
    if (const auto found = device == nullptr ? std::nullopt : FindDetected(detected, *device))
      by_driver.push_back(*found);
  });
  return by_driver.size() == own.size() ? by_driver : own;
}

GresAllocation EntryOfGpu(const NodeAllocation& held, uint32_t number) {
  const auto gres = std::ranges::find_if(held.gres, [number](const GresAllocation& each) {
    return DeviceKind(each.name) == kGpu && each.devices.Contains(number);
  });
  return gres == held.gres.end() ? GresAllocation() : *gres;
}

}  // namespace

std::vector<VisibleGpu> ViewGpus(const NodeAllocation& held, const IndexSet& numbers, bool confined,
                                 const std::vector<DetectedGpu>& detected) {
  bool all_named = true;
  bool any_instance = false;
  numbers.ForEach([&](uint32_t number) {
    const Device* device = FindDevice(held.devices, kGpu, number);
    all_named &= device != nullptr && !device->uuid.empty();
    any_instance |= device != nullptr && device->IsMigInstance();
  });
  const std::vector<uint32_t> by_driver = DriverNumbers(held, numbers, detected);
  std::vector<VisibleGpu> gpus;
  numbers.ForEach([&](uint32_t number) {
    const uint32_t own = by_driver[gpus.size()];
    const auto earlier =
        std::ranges::count_if(by_driver, [own](uint32_t other) { return other < own; });
    const uint32_t ordinal = confined ? static_cast<uint32_t>(earlier) : own;
    // CUDA does not take numbers and UUIDs in one list.
    gpus.push_back({.name = all_named && (any_instance || !confined)
                                ? FindDevice(held.devices, kGpu, number)->uuid
                                : absl::StrCat(ordinal),
                    .ordinal = ordinal,
                    .variables = EntryOfGpu(held, number).gpu_variables});
  });
  return gpus;
}

void DealGpuMix(const NodeAllocation& held, const IndexSet& numbers,
                const std::vector<ResourceCount>& mix, uint32_t tasks,
                std::vector<VisibleGpu>& gpus) {
  for (const ResourceCount& wanted : mix) {
    int64_t dealt = 0;
    auto next = gpus.begin();
    numbers.ForEach([&](uint32_t number) {
      VisibleGpu& gpu = *next++;
      if (!gpu.task && dealt < wanted.count * tasks &&
          (wanted.type.empty() || wanted.type == EntryOfGpu(held, number).type))
        gpu.task = static_cast<uint32_t>(dealt++ / wanted.count);
    });
  }
}

absl::StatusOr<GpuBinding> ParseGpuBinding(Text text) {
  using enum GpuBinding::Kind;
  const std::string lower = absl::AsciiStrToLower(text);
  Text rest = lower;
  GpuBinding binding{.verbose = absl::ConsumePrefix(&rest, "verbose")};
  if (binding.verbose) absl::ConsumePrefix(&rest, ",");
  const auto [kind, value] = std::pair<Text, Text>(absl::StrSplit(rest, absl::MaxSplits(':', 1)));
  if (kind == "map_gpu" || kind == "mask_gpu") {
    binding.kind = kListed;
    WEFT_ASSIGN_OR_RETURN(binding.listed, ParseBindingList(value, kind == "mask_gpu"));
  } else if (kind == "single" || kind == "per_task") {
    binding.kind = kind == "single" ? kSingle : kPerTask;
    WEFT_ASSIGN_OR_RETURN(binding.count, ParseCount(value, 1, UINT16_MAX));
  } else if (rest == "none" || rest == "closest") {
    binding.kind = rest == "none" ? kNone : kClosest;
  } else if (!rest.empty()) {
    return Invalid(Quoted(rest),
                   " is not none, closest, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST");
  }
  return binding;
}

absl::StatusOr<std::vector<VisibleGpu>> GpusOfTask(const GpuBinding& binding,
                                                   std::vector<VisibleGpu> all,
                                                   const TaskOnNode& task) {
  using enum GpuBinding::Kind;
  std::ranges::sort(all, {}, &VisibleGpu::ordinal);
  std::vector<VisibleGpu> own;
  if (all.empty()) return own;
  const auto is_dealt = [&task](const VisibleGpu& gpu) { return gpu.task == task.local_id; };
  if (binding.kind == kListed) {
    const IndexSet& listed = binding.listed[task.local_id % binding.listed.size()];
    if (listed.back() >= all.size())
      return Invalid("--gpu-bind names GPU ", listed.back(), ", and the step has ", all.size(),
                     " here, counted from 0");
    listed.ForEach([&](uint32_t position) { own.push_back(all[position]); });
  } else if (binding.kind == kClosest) {
    std::ranges::copy_if(all, std::back_inserter(own), [&task](const VisibleGpu& gpu) {
      return !gpu.cpus.Intersect(task.cpus).empty();
    });
  } else if (binding.kind == kSingle) {
    own = {all[task.local_id / binding.count % all.size()]};
  } else if (binding.kind == kDefault && std::ranges::any_of(all, is_dealt)) {
    std::ranges::copy_if(all, std::back_inserter(own), is_dealt);
  } else if (binding.kind != kNone) {
    const size_t each =
        std::min<size_t>(binding.kind == kPerTask ? binding.count : task.gpus_per_task, all.size());
    for (size_t i = 0; i < each; ++i) own.push_back(all[((task.local_id * each) + i) % all.size()]);
  }
  return own.empty() ? all : own;
}

}  // namespace weft
