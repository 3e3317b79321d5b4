// What `weft import` last found in Slurm. The next import applies only what has changed there
// since.
#pragma once

#include <string>
#include <vector>

#include "model/requests.h"
#include "model/usage.h"

namespace weft {

struct ImportedReservation {
  std::string name;
  Time start;
  Time end;
  std::vector<Setting> settings;  // All but its times.
};

// A node that an import has taken out of service.
struct ImportedNode {
  std::string name;
  std::string reason;
  std::string earlier_reason;  // Why it was out of service before that. Empty if it was not.
};

struct ImportRecord {
  std::string cluster;  // Slurm's ClusterName. Empty before the first import.
  Time history_until;   // The jobs that had ended by then have been read.
  Accounts accounts;
  // `began` is when the earliest imported job was submitted. The controller sets `charged_until`.
  UsageBook usage;
  std::vector<ImportedReservation> reservations;
  std::vector<ImportedNode> nodes;
};

}  // namespace weft
