// Options that choose which jobs a listing shows.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "cli/options/options.h"

namespace weft {

// For an option that sets `list`: makes a repeat of it add to the list, as sacct's options do.
template <typename T>
Action Accumulating(std::vector<T>& list, Action set) {
  return [&list, set = std::move(set)](Text value) {
    const std::vector<T> earlier = list;
    absl::Status status = set(value);
    list.insert(list.end(), earlier.begin(), earlier.end());
    return status;
  };
}

// Known accounts and QOS are kept in lower case, and may be asked for in any.
inline void AddLowerCase(std::vector<std::string>& names) {
  for (const std::string& name : std::vector(names)) names.push_back(absl::AsciiStrToLower(name));
}

}  // namespace weft
