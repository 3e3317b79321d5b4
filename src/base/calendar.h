// Points in time as people write them. The caller supplies the present and the time zone.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "base/status.h"
#include "base/time.h"

namespace weft {

// Which day a bare time of day means: kFuture takes its next occurrence, and kPast takes today.
enum class Outlook : uint8_t { kFuture, kPast };

// Reads now[{+|-}N[UNIT]], today, tomorrow, midnight, noon, elevenses, fika, teatime,
// HH:MM[:SS][AM|PM], YYYY-MM-DD, MM/DD[/YY], MM.DD[.YY] or MMDD[YY] (a date may be followed by a
// time), and utsSECONDS.
absl::StatusOr<Time> ParseTime(Text text, Time now, Outlook outlook, absl::TimeZone zone);

inline constexpr Text kIsoTimeFormat = "%Y-%m-%dT%H:%M:%S";
std::string FormatTime(Time time, absl::TimeZone zone, Text format = kIsoTimeFormat);

}  // namespace weft
