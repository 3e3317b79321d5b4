// A partition's limits on a single job.
#pragma once

#include <optional>
#include <string>

#include "model/cluster.h"
#include "policy/demand.h"

namespace weft {

// Why a job cannot run in a partition, however long it waits.
struct Obstacle {
  enum class Kind : uint8_t {
    kClosed,      // The partition is down for now: the job waits.
    kPolicy,      // A limit of its QOS or association: it waits, or DenyOnLimit refuses it.
    kLimit,       // An administrator could lift it: the job waits, or EnforcePartLimits refuses it.
    kImpossible,  // The job is refused.
  };

  Kind kind;
  std::string reason;   // As squeue shows it.
  std::string message;  // Slurm's phrase, and then the cause.
};

std::optional<Obstacle> CheckLimits(const Partition& partition, const ResourceRequest& request,
                                    const Demand& demand, const LimitDefaults& limit_defaults);
// RequireGres and DenyGres.
std::optional<Obstacle> CheckGresRules(const Partition& partition, const Footprint& footprint);
std::optional<Obstacle> CheckOpen(const Partition& partition);

}  // namespace weft
