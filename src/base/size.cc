#include "base/size.h"

#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr Text kSuffixes = "KMGTP";
constexpr int64_t kKibi = 1024;

// Reads DIGITS[SUFFIX], where no suffix means `unit`. Fails above `max`.
std::optional<int64_t> ParseScaled(Text text, int64_t unit, int64_t max) {
  const std::string upper = absl::AsciiStrToUpper(text);
  const size_t digits = std::min(upper.find_first_not_of("0123456789"), upper.size());
  int64_t number = 0;
  if (!absl::SimpleAtoi(upper.substr(0, digits), &number)) return std::nullopt;
  if (const Text suffix = Text(upper).substr(digits); !suffix.empty()) {
    const size_t power = kSuffixes.find(suffix[0]);
    const Text rest = suffix.substr(1);
    if (power == Text::npos || !(rest.empty() || rest == "B" || rest == "IB")) return std::nullopt;
    unit = kKibi << (10 * power);
  }
  return number <= max / unit ? std::optional(number * unit) : std::nullopt;
}

std::string FormatScaled(int64_t number, size_t power) {
  for (; number != 0 && number % kKibi == 0 && power < kSuffixes.size(); ++power) number /= kKibi;
  return absl::StrCat(number, power == 0 ? "" : kSuffixes.substr(power - 1, 1));
}

}  // namespace

absl::StatusOr<Mib> ParseSize(Text text) {
  constexpr int64_t kUnit = Mib(1).bytes();
  if (const auto bytes = ParseScaled(text, kUnit, kLargestSize.bytes())) {
    return Mib((*bytes + kUnit - 1) / kUnit);
  }
  return Invalid(Quoted(text), " is not a whole number with an optional K, M, G or T, up to ",
                 FormatSize(kLargestSize));
}

std::string FormatSize(Mib size) { return size == Mib() ? "0" : FormatScaled(size.value(), 2); }

absl::StatusOr<int64_t> ParseAmount(Text text) {
  if (const auto amount = ParseScaled(text, 1, kLargestSize.bytes())) return *amount;
  return Invalid(Quoted(text), " is not a whole number with an optional K, M, G or T, up to ",
                 FormatAmount(kLargestSize.bytes()));
}

std::string FormatAmount(int64_t amount) { return FormatScaled(amount, 0); }

std::string DescribeSize(Mib size) {
  constexpr int64_t kGib = 1024;
  const int64_t mib = size.value();
  return mib % kGib == 0 || mib < kGib ? FormatSize(size)
                                       : absl::StrCat(mib, "M (", mib / kGib, "G)");
}

std::string RoundedSize(Mib size) {
  auto value = static_cast<double>(size.value());
  size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return absl::StrCat(std::round(value * 10) / 10, Text("MGTPEZY").substr(unit, 1));
}

}  // namespace weft
