// Amounts of memory and disk, and counts with a binary suffix.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/status.h"

namespace weft {

// Mebibytes, the unit in which memory is scheduled.
class Mib {
 public:
  constexpr Mib() = default;
  constexpr explicit Mib(int64_t value) : value_(value) {}

  constexpr int64_t value() const { return value_; }
  constexpr int64_t bytes() const { return value_ * 1024 * 1024; }
  constexpr auto operator<=>(const Mib&) const = default;

  constexpr Mib& operator+=(Mib other) {
    value_ += other.value_;
    return *this;
  }
  friend constexpr Mib operator*(Mib size, int64_t factor) { return Mib(size.value_ * factor); }

 private:
  int64_t value_ = 0;
};

// One pebibyte: more than any node has, and safe to multiply by any count of CPUs.
inline constexpr Mib kLargestSize(int64_t{1} << 30);

// Reads a size in megabytes, or in the unit of a suffix K, M, G or T. The suffix may be in either
// case and may end in B or iB. Rounds up to whole MiB.
absl::StatusOr<Mib> ParseSize(Text text);

// "500M" or "2G": the largest unit that loses nothing.
std::string FormatSize(Mib size);

// A count of a generic resource, in which "2k" is 2048.
absl::StatusOr<int64_t> ParseAmount(Text text);
std::string FormatAmount(int64_t amount);

// The exact size and, where it helps, the size in GiB: "380000M (371G)".
std::string DescribeSize(Mib size);
// "1.5G": rounded to a tenth, in the largest unit of which there is at least one.
std::string RoundedSize(Mib size);

constexpr int64_t DivideUp(int64_t amount, int64_t each) { return (amount + each - 1) / each; }

}  // namespace weft
