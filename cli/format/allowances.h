// How much of its GrpTRESMins an account or user has used.
#pragma once

#include <string>
#include <vector>

#include "model/usage.h"

namespace weft {

// Amounts are in resource-hours. Memory counts in GiB-hours.
struct Allowance {
  std::string unit;
  double allowed = 0;
  double used = 0;  // Includes running jobs.

  double Percent() const { return allowed > 0 ? 100 * used / allowed : 100; }
};

inline TresValues AllocationsOf(const ShareView& view) {
  return ParseTresCounts(view.entity.Value("GrpTRESMins")).value_or(TresValues());
}

inline Allowance AllowanceOf(const ShareView& view, const TresValue& allocation) {
  const bool memory = allocation.name == kMemoryTres;
  const double hour = 3600.0 * (memory ? 1024 : 1);
  return {
      absl::StrCat(memory ? "GiB" : allocation.name, "-hours"), allocation.value * 60 / hour,
      (ValueOf(view.used.tres, allocation.name) + ValueOf(view.uncharged, allocation.name)) / hour};
}

}  // namespace weft
