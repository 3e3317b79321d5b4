// How the messages of job_submit.lua travel with a refusal: as further lines of its text.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

inline constexpr Text kScriptMessageMark = "\njob_submit.lua says: ";

inline absl::Status WithScriptMessages(const absl::Status& refusal,
                                       const std::vector<std::string>& messages) {
  // gRPC carries 8 KB of an error's text, and may take three bytes for each byte of it.
  constexpr size_t kLongestText = 2500;
  std::string text(refusal.message());
  for (const std::string& message : messages) {
    if (text.size() + kScriptMessageMark.size() >= kLongestText) break;
    const size_t room = kLongestText - text.size() - kScriptMessageMark.size();
    absl::StrAppend(&text, kScriptMessageMark, Text(message).substr(0, room),
                    message.size() > room ? "..." : "");
  }
  return {refusal.code(), text};
}

}  // namespace weft
