#include "exec/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "os/file.h"

namespace weft {
namespace {

// These follow nvml.h, of API version 13.
using Handle = struct Opaque*;
// NOLINTNEXTLINE(performance-enum-size)
enum Result : int { kSuccess = 0, kNoPermission = 4, kDriverNotLoaded = 9, kNoSuchFunction = 13 };
struct Utilization {
  unsigned gpu;
  unsigned memory;
};
struct Memory {
  uint64_t total;
  uint64_t free;
  uint64_t used;
};
struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};
constexpr unsigned kTextBytes = 96;
constexpr unsigned kMigEnabled = 1;

class Nvml {
 public:
  explicit Nvml(void* library) : library_(library) {}

  template <typename... Arguments>
  Result Call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name));
    return function == nullptr ? kNoSuchFunction : function(arguments...);
  }

  template <typename... Arguments>
  absl::Status Require(const char* name, Arguments... arguments) const {
    const Result result = Call(name, arguments...);
    if (result == kSuccess) return absl::OkStatus();
    const auto describe =
        reinterpret_cast<const char* (*)(Result)>(dlsym(library_, "nvmlErrorString"));
    const std::string message =
        absl::StrCat(name, ": ", describe == nullptr ? "it failed" : describe(result));
    return result == kDriverNotLoaded ? absl::NotFoundError(message) : Refused(message);
  }

  absl::StatusOr<GpuReading> Read(Handle device) const {
    std::array<char, kTextBytes> name{};
    std::array<char, kTextBytes> uuid{};
    WEFT_RETURN_IF_ERROR(Require("nvmlDeviceGetName", device, name.data(), kTextBytes));
    WEFT_RETURN_IF_ERROR(Require("nvmlDeviceGetUUID", device, uuid.data(), kTextBytes));
    GpuReading reading{{name.data(), uuid.data()}};
    if (Utilization use{}; Call("nvmlDeviceGetUtilizationRates", device, &use) == kSuccess)
      reading.sample.percent = use.gpu;
    if (Memory memory{}; Call("nvmlDeviceGetMemoryInfo", device, &memory) == kSuccess) {
      reading.sample.used_bytes = static_cast<int64_t>(memory.used);
      reading.sample.total_bytes = static_cast<int64_t>(memory.total);
    }
    return reading;
  }

  IndexSet CoresNear(Handle card, const Machine& machine) const {
    using Word = unsigned long;  // NOLINT(google-runtime-int)
    constexpr uint32_t kBits = sizeof(Word) * CHAR_BIT;
    std::vector<Word> mask((std::ranges::max(machine.threads) / kBits) + 1);
    if (Call("nvmlDeviceGetCpuAffinity", card, static_cast<unsigned>(mask.size()), mask.data()) !=
        kSuccess)
      return {};
    IndexSet cores;
    for (uint32_t core = 0; core < machine.cores; ++core) {
      const uint32_t thread = machine.threads[size_t{core} * machine.ThreadsPerCore()];
      if (((mask[thread / kBits] >> (thread % kBits)) & 1U) != 0) cores.Append(core);
    }
    return cores;
  }

 private:
  void* library_;
};

// The driver guards each instance with device files, whose numbers it lists by "gpu0/gi1/access".
absl::StatusOr<std::string> CapabilityFile(const std::string& capability) {
  const std::string path = "/proc/driver/nvidia-caps/mig-minors";
  WEFT_ASSIGN_OR_RETURN(const std::string table, ReadFile(path));
  for (Text line : SplitLines(table)) {
    if (absl::ConsumePrefix(&line, capability + "/access "))
      return absl::StrCat("/dev/nvidia-caps/nvidia-cap", line);
  }
  return Refused(path, " does not list ", capability);
}

absl::StatusOr<std::vector<GpuReading>> ReadInstances(const Nvml& nvml, Handle card,
                                                      unsigned minor) {
  unsigned most = 0;
  WEFT_RETURN_IF_ERROR(nvml.Require("nvmlDeviceGetMaxMigDeviceCount", card, &most));
  std::vector<GpuReading> instances;
  for (unsigned index = 0; index < most; ++index) {
    Handle device = nullptr;
    if (nvml.Call("nvmlDeviceGetMigDeviceHandleByIndex", card, index, &device) != kSuccess)
      continue;
    unsigned instance = 0;
    unsigned compute = 0;
    WEFT_RETURN_IF_ERROR(nvml.Require("nvmlDeviceGetGpuInstanceId", device, &instance));
    WEFT_RETURN_IF_ERROR(nvml.Require("nvmlDeviceGetComputeInstanceId", device, &compute));
    WEFT_ASSIGN_OR_RETURN(GpuReading reading, nvml.Read(device));
    const std::string capability = absl::StrCat("gpu", minor, "/gi", instance);
    for (const std::string& each : {capability, absl::StrCat(capability, "/ci", compute)}) {
      const absl::StatusOr<std::string> file = CapabilityFile(each);
      if (!file.ok()) return Refused(file.status().message());
      reading.gpu.files.push_back(*file);
    }
    instances.push_back(std::move(reading));
  }
  return instances;
}

// By PCI domain, bus and device, and then by minor number. The minor numbers, which name the device
// files, need not follow the PCI order, and NVML promises nothing about the order of its handles.
using Cards = std::map<std::array<unsigned, 4>, std::vector<GpuReading>>;

absl::Status ReadCard(const Nvml& nvml, Handle card, const Machine* machine, Cards& cards) {
  unsigned minor = 0;
  unsigned mode = 0;
  unsigned pending_mode = 0;
  WEFT_RETURN_IF_ERROR(nvml.Require("nvmlDeviceGetMinorNumber", card, &minor));
  PciInfo pci{};
  // A GPU that is built into the processor is on no PCI bus.
  if (nvml.Call("nvmlDeviceGetPciInfo_v3", card, &pci) != kSuccess) pci = {};
  std::vector<GpuReading>& parts = cards[{pci.domain, pci.bus, pci.device, minor}];
  if (nvml.Call("nvmlDeviceGetMigMode", card, &mode, &pending_mode) == kSuccess &&
      mode == kMigEnabled) {
    WEFT_ASSIGN_OR_RETURN(parts, ReadInstances(nvml, card, minor));
  } else {
    WEFT_ASSIGN_OR_RETURN(GpuReading whole, nvml.Read(card));
    parts.push_back(std::move(whole));
  }
  for (GpuReading& part : parts) {
    part.gpu.files.insert(part.gpu.files.begin(), absl::StrCat("/dev/nvidia", minor));
    if (machine != nullptr) part.gpu.cores = nvml.CoresNear(card, *machine);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<GpuReading>> ReadGpus(const Machine* machine) {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) return absl::NotFoundError("libnvidia-ml.so.1 cannot be loaded");
  const absl::Cleanup close = [library] { dlclose(library); };
  const Nvml nvml(library);
  WEFT_RETURN_IF_ERROR(nvml.Require("nvmlInit_v2"));
  const absl::Cleanup shut_down = [&nvml] { nvml.Call("nvmlShutdown"); };
  unsigned count = 0;
  WEFT_RETURN_IF_ERROR(nvml.Require("nvmlDeviceGetCount_v2", &count));
  Cards cards;
  absl::Status failure;  // One card that is lost does not hide the others.
  for (unsigned index = 0; index < count; ++index) {
    Handle card = nullptr;
    if (nvml.Call("nvmlDeviceGetHandleByIndex_v2", index, &card) == kNoPermission) continue;
    failure.Update(card == nullptr ? nvml.Require("nvmlDeviceGetHandleByIndex_v2", index, &card)
                                   : ReadCard(nvml, card, machine, cards));
  }
  std::vector<GpuReading> readings;
  for (auto& [address, parts] : cards) std::ranges::move(parts, std::back_inserter(readings));
  if (readings.empty()) WEFT_RETURN_IF_ERROR(failure);
  return readings;
}

absl::StatusOr<std::vector<DetectedGpu>> DetectGpus(const Machine* machine) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<GpuReading> readings, ReadGpus(machine));
  std::vector<DetectedGpu> gpus(readings.size());
  std::ranges::transform(readings, gpus.begin(), &GpuReading::gpu);
  return gpus;
}

}  // namespace weft
