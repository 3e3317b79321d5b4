#include "cli/options/absent_commands.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace weft {

absl::Status AbsentCommand::Answer() const {
  if (absence == Absence::kRefused) return Refused(words, " is not supported: ", why);
  Say(absl::StrCat("warning: ", words, " has no effect: ", why));
  return absl::OkStatus();
}

const AbsentCommand* FindAbsentCommand(std::span<const AbsentCommand> commands,
                                       const Words& words) {
  const std::string line = absl::StrJoin(words, " ") + " ";
  const auto found = std::ranges::find_if(commands, [&line](const AbsentCommand& each) {
    return absl::StartsWithIgnoreCase(line, absl::StrCat(each.words, " "));
  });
  return found == commands.end() ? nullptr : &*found;
}

std::string DescribeAbsentCommands(std::span<const AbsentCommand> commands) {
  std::string text;
  for (const Absence absence : {Absence::kNoEffect, Absence::kRefused}) {
    text += absence == Absence::kRefused ? "Refused:\n" : "No effect, with a warning:\n";
    for (const AbsentCommand& each : commands) {
      if (each.absence == absence)
        absl::StrAppendFormat(&text, "  %-17s %s\n", each.words, each.why);
    }
  }
  return text;
}

}  // namespace weft
