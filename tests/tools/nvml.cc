// A stand-in for libnvidia-ml.so.1. Each nvmlInit reads the file that $STAND_IN_GPUS names, of
// lines
//
//   MINOR INSTANCE UUID PERCENT USED_MIB TOTAL_MIB CPU_MASK NAME...
//
// A card has the instance 0, and comes before its MIG instances, if it has any. The cards' lines
// are in the order of their PCI addresses.
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <mutex>
#include <string>

namespace {

constexpr int kSuccess = 0;
constexpr int kUninitialized = 1;
constexpr int kInvalidArgument = 2;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kDriverNotLoaded = 9;
constexpr unsigned kMostInstances = 7;

struct Device {
  unsigned minor = 0;
  unsigned instance = 0;
  std::string uuid;
  unsigned percent = 0;
  uint64_t used_mib = 0;
  uint64_t total_mib = 0;
  uint64_t cpus = 0;
  std::string name;
  bool cut = false;
  unsigned bus = 0;
};

std::mutex mutex;
int users = 0;
std::deque<Device> devices;  // NOLINT(bugprone-throwing-static-initialization)

int CopyText(const std::string& text, char* buffer, unsigned size) {
  if (text.size() >= size) return kInsufficientSize;
  buffer[text.copy(buffer, size)] = '\0';
  return kSuccess;
}

int Give(unsigned value, unsigned* target, bool applies = true) {
  if (applies) *target = value;
  return applies ? kSuccess : kNotSupported;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  const std::scoped_lock lock(mutex);
  const char* path = std::getenv("STAND_IN_GPUS");
  std::ifstream file(path == nullptr ? "" : path);
  if (!file) return kDriverNotLoaded;
  if (users++ > 0) return kSuccess;
  devices.clear();
  for (Device next; file >> std::dec >> next.minor >> next.instance >> next.uuid >> next.percent >>
                        next.used_mib >> next.total_mib >> std::hex >> next.cpus >> std::ws &&
                    std::getline(file, next.name);) {
    for (Device& card : devices) card.cut |= card.instance == 0 && card.minor == next.minor;
    ++next.bus;
    devices.push_back(next);
  }
  return kSuccess;
}

int nvmlShutdown() {
  const std::scoped_lock lock(mutex);
  --users;
  return kSuccess;
}

const char* nvmlErrorString(int result) {
  return result == kDriverNotLoaded ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 0;
  for (const Device& device : devices) *count += device.instance == 0 ? 1 : 0;
  return users > 0 ? kSuccess : kUninitialized;
}

// Last first, since the driver's order need not be that of the PCI addresses.
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device** handle) {
  for (size_t i = devices.size(); i-- > 0;) {
    if (devices[i].instance != 0 || index-- != 0) continue;
    *handle = &devices[i];
    return kSuccess;
  }
  return kInvalidArgument;
}

// With gaps, as there are after an instance is destroyed.
int nvmlDeviceGetMigDeviceHandleByIndex(const Device* card, unsigned index, Device** handle) {
  for (Device& device : devices) {
    if (device.minor != card->minor || device.instance != index + 1) continue;
    *handle = &device;
    return kSuccess;
  }
  return kNotFound;
}

int nvmlDeviceGetName(const Device* device, char* name, unsigned size) {
  return CopyText(device->name, name, size);
}
int nvmlDeviceGetUUID(const Device* device, char* uuid, unsigned size) {
  return CopyText(device->uuid, uuid, size);
}
int nvmlDeviceGetMinorNumber(const Device* device, unsigned* minor) {
  return Give(device->minor, minor, device->instance == 0);
}
// The domain, bus and device follow 16 bytes of text.
int nvmlDeviceGetPciInfo_v3(const Device* device, unsigned* info) {
  info[4] = info[6] = 0;
  return Give(device->bus, &info[5]);
}
int nvmlDeviceGetMigMode(const Device* device, unsigned* current, unsigned* pending) {
  return Give(1, current, device->cut) | Give(1, pending, device->cut);
}
int nvmlDeviceGetMaxMigDeviceCount(const Device* device, unsigned* count) {
  return Give(device->cut ? kMostInstances : 0, count);
}
int nvmlDeviceGetGpuInstanceId(const Device* device, unsigned* id) {
  return Give(device->instance, id, device->instance != 0);
}
int nvmlDeviceGetComputeInstanceId(const Device* device, unsigned* id) {
  return Give(0, id, device->instance != 0);
}
int nvmlDeviceGetUtilizationRates(const Device* device, unsigned* rates) {
  return Give(device->percent, rates, device->instance == 0 && !device->cut);
}

int nvmlDeviceGetCpuAffinity(const Device* device, unsigned words, uint64_t* mask) {
  if (words == 0) return kInvalidArgument;
  mask[0] = device->cpus;
  return device->instance == 0 ? kSuccess : kNotSupported;
}

// Total, free and used.
int nvmlDeviceGetMemoryInfo(const Device* device, uint64_t* memory) {
  memory[0] = device->total_mib << 20U;
  memory[2] = device->used_mib << 20U;
  memory[1] = memory[0] - memory[2];
  return kSuccess;
}
}
