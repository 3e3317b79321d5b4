// The refusal of a step because one of its nodes has no agent at present. Every other reason for a
// step to wait ends with a change to its job, but this one does not.
#pragma once

#include "absl/strings/match.h"
#include "base/status.h"

namespace weft {

inline constexpr Text kSilentNodePhrase = " does not respond";

inline absl::Status SilentNodeError(Text node) {
  return absl::ResourceExhaustedError(
      absl::StrCat("Requested nodes are busy: ", node, kSilentNodePhrase));
}

inline bool IsSilentNodeError(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && absl::EndsWith(status.message(), kSilentNodePhrase);
}

}  // namespace weft
