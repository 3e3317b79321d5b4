#include "model/policy.h"

#include "absl/strings/str_split.h"

namespace weft {

Hook HookOfCommand(Text command) {
  const std::vector<std::string> words =
      absl::StrSplit(command, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (words.empty()) return {};
  return {.programs = {words.front()}, .arguments = {words.begin() + 1, words.end()}};
}

}  // namespace weft
