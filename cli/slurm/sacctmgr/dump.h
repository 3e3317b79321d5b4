// Slurm's file format for `sacctmgr dump` and `sacctmgr load`.
#pragma once

#include <string>
#include <vector>

#include "model/usage.h"

namespace weft {

std::string WriteDump(const AccountListing& listing);

struct LoadedDump {
  AccountEdit edit;
  std::vector<std::string> warnings;  // For the keys that are left out.
};

enum class DumpFaults : uint8_t {
  kRefuse,
  kSkip,  // A line, a value or an item of a list that is wrong is left out, with a warning.
};

// Also reads the table of `sacctmgr -P show qos`, since Slurm's dump had no QOS before 24.05.
absl::StatusOr<LoadedDump> ReadDump(Text path, Text text, DumpFaults faults = DumpFaults::kRefuse);

}  // namespace weft
