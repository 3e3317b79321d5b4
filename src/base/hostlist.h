// Host lists such as "rack[1-2]n[01-04,09],login".
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

inline constexpr size_t kMaxHosts = 262144;
inline constexpr size_t kMaxHostNameLength = 255;

// Returns the names in the order written. A list of more than kMaxHosts names is refused before it
// is expanded.
absl::StatusOr<std::vector<std::string>> ExpandHostList(Text text);

// Folds neighbouring names that differ only in their last number. Keeps the order.
std::string FoldHostList(const std::vector<std::string>& names);

// Orders names by their text and then by their last number, so that n9 comes before n10.
bool HostLess(Text a, Text b);

}  // namespace weft
