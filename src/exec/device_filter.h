// Stops the processes of a cgroup from opening other jobs' devices.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "weft/agent/spool.pb.h"

namespace weft {

using DeviceRules = google::protobuf::RepeatedPtrField<spool::DeviceRule>;

// Of `all` files, only `own` may be opened. Those that are missing or are no devices are left out.
// Empty if nothing is withheld.
DeviceRules MakeDeviceRules(const std::vector<std::string>& all,
                            const std::vector<std::string>& own);
bool IsDeviceFile(const std::string& path);

// For a group of cgroup v2, with a BPF program that lasts as long as the group.
// Loading a program costs far more than attaching it, so each is kept for the next time on an empty
// group beneath `cache`.
absl::Status AttachDeviceFilter(const std::string& directory, const DeviceRules& rules,
                                const std::string& cache = "");
// For a group of cgroup v1's devices controller, which can only forbid single devices.
absl::Status DenyDevices(const std::string& directory, const DeviceRules& rules);

}  // namespace weft
