#include "model/requests.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {

absl::StatusOr<std::vector<std::string>> ParseLimitNames(Text text) {
  std::vector<std::string> names;
  for (const std::string& item : SplitList(absl::AsciiStrToUpper(text))) {
    const Text name = absl::StripPrefix(item, "RLIMIT_");
    if (name != "ALL" && name != "NONE" &&
        std::ranges::find(kLimitNames, name) == kLimitNames.end()) {
      return Invalid(Quoted(item), " is not ALL, NONE or one of ",
                     absl::StrJoin(kLimitNames, ", "));
    }
    names.emplace_back(name);
  }
  return names;
}

}  // namespace weft
