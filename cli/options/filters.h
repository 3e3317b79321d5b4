// Options that choose which jobs a listing shows.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "cli/options/options.h"

namespace weft {

// Wraps an action that replaces `list`, so that repeating the option adds to the list, as sacct's
// options do.
template <typename T>
Action Accumulating(std::vector<T>& list, Action set) {
  return [&list, set = std::move(set)](Text value) {
    const std::vector<T> earlier = list;
    absl::Status status = set(value);
    list.insert(list.end(), earlier.begin(), earlier.end());
    return status;
  };
}

// Adds the lower-case form of each name. Accounts and QOS are stored in lower case, but users may
// type them in any case.
inline void AddLowerCase(std::vector<std::string>& names) {
  for (const std::string& name : std::vector(names)) names.push_back(absl::AsciiStrToLower(name));
}

}  // namespace weft
