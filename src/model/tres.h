// Trackable resources: what limits, billing and usage are counted in.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "model/resources.h"

namespace weft {

inline constexpr Text kCpuTres = "cpu";
inline constexpr Text kMemoryTres = "mem";  // In MiB.
inline constexpr Text kNodeTres = "node";
inline constexpr Text kBillingTres = "billing";
inline constexpr Text kGresPrefix = "gres/";

// The name is in lower case: one of the above, "gres/NAME[:TYPE]" or "license/NAME".
struct TresValue {
  std::string name;
  double value = 0;
  bool operator==(const TresValue&) const = default;
};
using TresValues = std::vector<TresValue>;

// Zero if `name` is not among the values.
double ValueOf(const TresValues& values, Text name);
void AddTres(TresValues& values, Text name, double more);
void AddTres(TresValues& values, const TresValues& more, double factor);

// A typed resource counts both with and without its type.
TresValues TresOf(int64_t cpus, Mib memory, int64_t nodes, const std::vector<ResourceCount>& gres,
                  const std::vector<ResourceCount>& licenses);
// Includes the allocation's billing, rounded down.
TresValues TresOf(const Allocation& allocation);

absl::StatusOr<std::string> ParseTresName(Text text);
// "cpu=64,mem=1T,gres/gpu:a100=2". A value may be -1.
absl::StatusOr<TresValues> ParseTresCounts(Text text);
// "CPU=1.0,Mem=0.25G". A suffix gives the unit that the weight applies to: here 0.25 for each GiB.
absl::StatusOr<TresValues> ParseTresWeights(Text text);
// A whole number, or for memory a size.
std::string FormatTresCount(Text name, double count);
std::string FormatTresCounts(const TresValues& values);

}  // namespace weft
