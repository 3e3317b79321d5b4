// Which GPUs a node has, and which of them a job holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster.h"

namespace weft {

// The GRES type of a detected GPU: "a100" for a card, and "2g.20gb" for a MIG instance.
std::string TypeOfGpu(const DetectedGpu& gpu);
// Matches the node's configured GPUs to the detected ones by type, copies the device files, UUIDs
// and nearby cores, and numbers each GPU by its position in `detected`. GPUs that gres.conf lists
// keep their configured types. Returns one message for each type of which fewer GPUs were detected
// than configured.
std::vector<std::string> AdoptGpus(const std::vector<DetectedGpu>& detected, Node& node);
// The position of `device` among the detected GPUs, by its UUID or else by its files.
std::optional<uint32_t> FindDetected(const std::vector<DetectedGpu>& detected,
                                     const Device& device);

// The current number of a device that a job got as `number`. A change of the configuration may have
// renumbered the device, or removed it, in which case the result is empty.
std::optional<uint32_t> PresentNumber(const Node& node, const NodeAllocation& held, Text gres,
                                      uint32_t number);
// The GRES whose device numbers `gres` uses. Shards use the numbers of their GPUs.
inline Text DeviceKind(Text gres) { return gres == kShard ? kGpu : gres; }

}  // namespace weft
