// The ways in which scontrol's KEY=VALUE words may be spelled.
#pragma once

#include <optional>
#include <vector>

#include "cli/client/console.h"
#include "model/requests.h"

namespace weft {

// Every word must be KEY=VALUE.
absl::StatusOr<std::vector<Setting>> ReadSettings(const Words& words);

// Like ReadSettings, but an update of jobs may also give a key and its value as two words: "job
// 12".
absl::StatusOr<std::vector<Setting>> ReadUpdate(const Words& words);
// Removes the setting whose key is a prefix of `name`, and returns its value.
std::optional<std::string> Take(std::vector<Setting>& settings, Text name, size_t shortest);

// Expands an abbreviated job key, such as TimeL. Any other key is returned unchanged.
std::string ExpandJobKey(const std::string& key);

}  // namespace weft
