#include "policy/obstacle.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace weft {

std::string Obstacle::Message(Text advice) const {
  std::string message = absl::StrCat(phrase, phrase.empty() ? "" : ": ", cause);
  if (!advice.empty()) absl::StrAppend(&message, "; ", advice);
  if (kind == Kind::kPolicy) absl::StrAppend(&message, " [", reason, "]");
  return message;
}

std::optional<Text> PolicyReasonIn(Text message) {
  if (!absl::StrContains(message, kPolicyPhrase) || !absl::ConsumeSuffix(&message, "]"))
    return std::nullopt;
  return message.substr(message.rfind('[') + 1);
}

}  // namespace weft
