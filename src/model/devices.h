// Which GPUs a node has, and which of them a job holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster.h"

namespace weft {

// "a100" for a card, and "2g.20gb" for a MIG instance.
std::string TypeOfGpu(const DetectedGpu& gpu);
// Gives the node's GPUs the files, UUIDs and cores of the detected ones, by their types, and
// numbers them as `detected` does. GPUs that gres.conf lists keep their types. Returns what the
// node counts and the driver does not list.
std::vector<std::string> AdoptGpus(const std::vector<DetectedGpu>& detected, Node& node);
// The position of `device` among the detected GPUs, by its UUID or else by its files.
std::optional<uint32_t> FindDetected(const std::vector<DetectedGpu>& detected,
                                     const Device& device);

// The number that one of a job's devices has today, which after a change of the configuration may
// be another or none.
std::optional<uint32_t> PresentNumber(const Node& node, const NodeAllocation& held, Text gres,
                                      uint32_t number);
// The resource whose numbers this one's devices have.
inline Text DeviceKind(Text gres) { return gres == kShard ? kGpu : gres; }

}  // namespace weft
